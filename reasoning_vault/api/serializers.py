from typing import Any

from rest_framework import serializers

from chat.api.privacy import OfferedPolicySerializer, OwnRecordSerializer, ReceiptSerializer
from reasoning_vault import access, policies, roles
from reasoning_vault.models import AuditEvent, Label, Role


class RecordSerializer(OwnRecordSerializer):
    user = serializers.CharField()
    finish_reason = serializers.CharField()
    summary = serializers.BooleanField(help_text="The provider gave a summary, not the model's own words")
    label = serializers.CharField()  # type: ignore[assignment]
    held = serializers.BooleanField()


class ReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=access.MAX_REASON, help_text="Goes into the audit log, redacted")


class SelectionSerializer(ReasonSerializer):
    records = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=access.MAX_SELECTION)

    def to_internal_value(self, data: Any) -> Any:
        # REST framework would parse every item of a list before it looks at the length.
        if isinstance(data, dict) and isinstance(records := data.get("records"), list):
            data = data | {"records": records[: access.MAX_SELECTION + 1]}
        return super().to_internal_value(data)


class LabelSerializer(serializers.Serializer[Any]):
    label = serializers.ChoiceField(Label.choices, allow_blank=True)  # type: ignore[assignment]


class RevealedSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    turn = serializers.UUIDField()
    conversation = serializers.UUIDField(allow_null=True)
    model = serializers.CharField()
    policy = serializers.CharField()
    finish_reason = serializers.CharField()
    summary = serializers.BooleanField()
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()
    label = serializers.CharField()  # type: ignore[assignment]
    reads = serializers.IntegerField()
    reasoning = serializers.CharField()
    question = serializers.CharField()
    answer = serializers.CharField()
    redactions = serializers.DictField(child=serializers.IntegerField(), help_text="Values replaced, by kind")
    redactor = serializers.CharField(help_text="The version of the rules")


class EventSerializer(serializers.ModelSerializer[AuditEvent]):
    class Meta:
        model = AuditEvent
        fields = ["number", "at", "action", "actor", "subject", "record", "reason", "details", "mac"]


class VerdictSerializer(serializers.Serializer[Any]):
    events = serializers.IntegerField()
    problems = serializers.ListField(child=serializers.CharField(), help_text="Empty if the chain is intact")


class HoldSerializer(ReasonSerializer):
    id = serializers.IntegerField(read_only=True)
    user = serializers.CharField(max_length=150, required=False, allow_null=True, help_text="A username")
    conversation = serializers.UUIDField(source="conversation_id", required=False, allow_null=True)
    placed_by = serializers.CharField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)


class GrantSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    user = serializers.CharField(max_length=150, help_text="A username")
    role = serializers.ChoiceField(Role.choices)
    policy = serializers.CharField(max_length=100, default=None, allow_null=True, help_text="Limits a reviewer to it")
    days = serializers.IntegerField(write_only=True, default=roles.DEFAULT_DAYS)
    granted_by = serializers.CharField(read_only=True)
    expires_at = serializers.DateTimeField(read_only=True)


class PolicySerializer(OfferedPolicySerializer):
    active = serializers.BooleanField()


class PolicyTermsSerializer(serializers.Serializer[Any]):
    keep_seconds = serializers.IntegerField(required=False, help_text="Needed for a new policy")
    purpose = serializers.CharField(required=False, allow_blank=True, max_length=policies.MAX_PURPOSE)
    active = serializers.BooleanField(required=False)
    default = serializers.BooleanField(required=False)


class ErasureOrderSerializer(ReasonSerializer):
    user = serializers.CharField(max_length=150, help_text="A username")


class ErasureSerializer(ReceiptSerializer):
    subject = serializers.IntegerField(help_text="The user's id")
    erased_by = serializers.CharField()
    shredded_at = serializers.DateTimeField(allow_null=True)


class PurgeStatusSerializer(serializers.Serializer[Any]):
    last_purge = serializers.DateTimeField(allow_null=True)
    backlog = serializers.IntegerField(help_text="Records that wait for the purge, counted up to 10,000")
    overdue = serializers.BooleanField()
