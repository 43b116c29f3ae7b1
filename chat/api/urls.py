from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from . import account, conversations, explanations, native, openai, privacy, usage

router = SimpleRouter(trailing_slash=False, use_regex_path=False)
router.register("api/conversations", conversations.ConversationViewSet)
router.register("api/keys", account.KeyViewSet)

urlpatterns = [
    path("api/chat", native.chat),
    path("api/turns/<uuid:turn>/explanation", explanations.explain),
    path("api/me", account.me),
    path("api/usage", usage.usage),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("v1/chat/completions", openai.completions),
    path("v1/models", account.list_models),
    path("v1/models/<path:name>", account.get_model),
    *router.urls,
    *privacy.urlpatterns,
]
