"""The custodian's endpoints."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from chat.errors import not_found
from chat.users import find_user
from reasoning_vault import erasure, holds, policies, retention, roles
from reasoning_vault.models import Erasure, Grant, Hold, Policy, Role

from . import serializers
from .base import RoleView


class CustodianView(RoleView):
    role = Role.CUSTODIAN
    ordering = "-pk"


class Holds(CustodianView):
    serializer_class = serializers.HoldSerializer

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        """The legal holds in force."""
        return self.page(Hold.objects.select_related("user"))

    @extend_schema(responses={201: serializer_class})
    def post(self, request: Request) -> Response:
        """Preserve a user's data, or one conversation's."""
        body = self.body(self.serializer_class)
        hold = holds.place(self.actor, body["reason"], body.get("user") or "", body.get("conversation_id"))
        return Response(self.get_serializer(hold).data, status=201)


class Release(CustodianView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Release a hold. What its owner deleted meanwhile goes at once."""
        if not holds.release(self.actor, Hold.objects.filter(pk=id)):
            raise not_found("hold")
        return Response(status=204)


class Grants(CustodianView):
    serializer_class = serializers.GrantSerializer

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        """The grants in force."""
        return self.page(Grant.objects.current().select_related("user", "policy"))

    @extend_schema(responses={201: serializer_class})
    def post(self, request: Request) -> Response:
        """Give someone else a role, or renew it."""
        body = self.body(self.serializer_class)
        policy = policies.find_policy(body["policy"]) if body["policy"] else None
        grant = roles.grant(self.actor, find_user(body["user"]), Role(body["role"]), body["days"], policy)
        return Response(self.get_serializer(grant).data, status=201)


class Revocation(CustodianView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """End a grant."""
        if not roles.revoke(self.actor, Grant.objects.filter(pk=id)):
            raise not_found("grant")
        return Response(status=204)


class AllPolicies(CustodianView):
    serializer_class = serializers.PolicySerializer

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        """Every retention policy, also those switched off."""
        return self.page(Policy.objects.all())


class PolicyTerms(CustodianView):
    @extend_schema(request=serializers.PolicyTermsSerializer, responses=serializers.PolicySerializer)
    def put(self, request: Request, name: str) -> Response:
        """Create a policy, or change the terms that you send. A shorter time applies at once."""
        policy = policies.save_policy(self.actor, name, **self.body(serializers.PolicyTermsSerializer))
        return Response(serializers.PolicySerializer(policy).data)


class Erasures(CustodianView):
    serializer_class = serializers.ErasureSerializer
    ordering = "-erased_at"

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request) -> Response:
        """Receipts, newest first. One says `shredded` once its keys are destroyed."""
        return self.page(Erasure.objects.all())

    @extend_schema(request=serializers.ErasureOrderSerializer, responses={201: serializer_class})
    def post(self, request: Request) -> Response:
        """Erase a user's data for them. The account stays."""
        body = self.body(serializers.ErasureOrderSerializer)
        receipt = erasure.erase(self.actor, find_user(body["user"]), body["reason"])
        return Response(self.get_serializer(receipt).data, status=201)


class PurgeStatus(CustodianView):
    @extend_schema(responses=serializers.PurgeStatusSerializer)
    def get(self, request: Request) -> Response:
        """When the purge last succeeded, and what waits for it."""
        return Response(retention.status()._asdict())
