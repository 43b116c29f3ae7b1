from django.urls import path

from .api import custody, review

urlpatterns = [
    path("api/vault/records", review.Records.as_view()),
    path("api/vault/records/export", review.RecordExport.as_view()),
    path("api/vault/records/<uuid:record>/reveal", review.Reveal.as_view()),
    path("api/vault/records/<uuid:record>/label", review.Labelling.as_view()),
    path("api/vault/audit", review.Events.as_view()),
    path("api/vault/audit/export", review.EventExport.as_view()),
    path("api/vault/audit/verify", review.Verification.as_view()),
    path("api/vault/holds", custody.Holds.as_view()),
    path("api/vault/holds/<int:id>", custody.Release.as_view()),
    path("api/vault/grants", custody.Grants.as_view()),
    path("api/vault/grants/<int:id>", custody.Revocation.as_view()),
    path("api/vault/policies", custody.AllPolicies.as_view()),
    path("api/vault/policies/<str:name>", custody.PolicyTerms.as_view()),
    path("api/vault/erasures", custody.Erasures.as_view()),
    path("api/vault/purge", custody.PurgeStatus.as_view()),
]
