import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import chat.models.rules


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=100, verbose_name="name")),
                ("prefix", models.CharField(max_length=15, unique=True, verbose_name="prefix")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("allow_reasoning", models.BooleanField(default=False, verbose_name="may see live reasoning")),
                ("vault", models.BooleanField(default=False, verbose_name="carries vault roles")),
                (
                    "retain_reasoning",
                    models.CharField(blank=True, max_length=100, verbose_name="retains reasoning under policy"),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                ("revoked_at", models.DateTimeField(blank=True, null=True, verbose_name="revoked")),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_keys",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
                "verbose_name_plural": "API keys",
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("title", models.CharField(blank=True, max_length=200)),
                ("system", models.TextField(blank=True)),
                ("model", models.CharField(blank=True, max_length=200, verbose_name="model")),
                (
                    "retain_reasoning",
                    models.CharField(blank=True, max_length=100, verbose_name="retains reasoning under policy"),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                (
                    "updated_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now, verbose_name="updated"),
                ),
                ("busy_turn", models.UUIDField(editable=False, null=True)),
                ("busy_until", models.DateTimeField(editable=False, null=True)),
                ("deleted", models.BooleanField(default=False)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "conversation",
                "verbose_name_plural": "conversations",
                "permissions": [("view_live_reasoning", "Can watch live reasoning")],
            },
        ),
        migrations.CreateModel(
            name="DailyUsage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(blank=True, max_length=15, verbose_name="API key")),
                ("model", models.CharField(max_length=200, verbose_name="model")),
                ("input_tokens", models.BigIntegerField(default=0, verbose_name="input tokens")),
                ("output_tokens", models.BigIntegerField(default=0, verbose_name="output tokens")),
                ("reasoning_tokens", models.BigIntegerField(default=0, verbose_name="reasoning tokens")),
                ("cached_tokens", models.BigIntegerField(default=0, verbose_name="cached tokens")),
                ("cost", models.DecimalField(decimal_places=9, max_digits=20, null=True, verbose_name="cost in USD")),
                ("day", models.DateField(db_index=True)),
                ("turns", models.BigIntegerField(default=0)),
                ("cut_off", models.BigIntegerField(default=0)),
                ("failed", models.BigIntegerField(default=0)),
                ("estimated", models.BigIntegerField(default=0)),
                ("unpriced", models.BigIntegerField(default=0)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "usage",
                "verbose_name_plural": "usage",
            },
        ),
        migrations.CreateModel(
            name="GroupDefault",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "model",
                    models.CharField(
                        max_length=200, validators=[chat.models.rules.validate_model_name], verbose_name="model"
                    ),
                ),
                (
                    "group",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="auth.group",
                        verbose_name="group",
                    ),
                ),
            ],
            options={
                "verbose_name": "group's default model",
                "verbose_name_plural": "groups' default models",
            },
        ),
        migrations.CreateModel(
            name="Habit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=200, verbose_name="model")),
                ("upstream", models.CharField(max_length=16)),
                ("switch", models.CharField(blank=True, max_length=24, verbose_name="thinking switch")),
                ("prefilled", models.BooleanField(verbose_name="starts inside its reasoning")),
                ("learned_at", models.DateTimeField(auto_now=True, verbose_name="learned")),
            ],
            options={
                "verbose_name": "learned model habit",
                "verbose_name_plural": "learned model habits",
                "constraints": [
                    models.UniqueConstraint(fields=("model", "upstream", "switch"), name="one_habit_a_switch")
                ],
            },
        ),
        migrations.CreateModel(
            name="Limit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "requests_per_minute",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="requests a minute"),
                ),
                (
                    "monthly_tokens",
                    models.PositiveBigIntegerField(blank=True, null=True, verbose_name="tokens a month"),
                ),
                (
                    "monthly_cost",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="Under a budget in money, a model whose price is unknown is refused.",
                        max_digits=16,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="USD a month",
                    ),
                ),
                ("minute_ends", models.FloatField(default=0, editable=False)),
                ("requests", models.PositiveIntegerField(default=0, editable=False)),
                ("month", models.DateField(editable=False, null=True)),
                ("spent_tokens", models.BigIntegerField(default=0, editable=False)),
                ("spent_cost", models.DecimalField(decimal_places=9, default=0, editable=False, max_digits=20)),
                (
                    "group",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="auth.group",
                        verbose_name="group",
                    ),
                ),
                (
                    "key",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="chat.apikey",
                        verbose_name="API key",
                    ),
                ),
                (
                    "user",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "limit",
                "verbose_name_plural": "limits",
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("system", "System"), ("user", "User"), ("assistant", "Assistant"), ("tool", "Tool")],
                        max_length=9,
                    ),
                ),
                ("content", models.TextField(blank=True)),
                ("tool_calls", models.JSONField(blank=True, default=list)),
                ("tool_call_id", models.TextField(blank=True)),
                ("turn", models.UUIDField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("deleted", models.BooleanField(default=False)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="chat.conversation",
                    ),
                ),
            ],
            options={
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Explanation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("model", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "message",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="explanation", to="chat.message"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
                ("fingerprint", models.CharField(max_length=64)),
                ("turn", models.UUIDField()),
                ("result", models.TextField(blank=True)),
                ("busy_until", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replays",
                        to="chat.conversation",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RestrictedModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "model",
                    models.CharField(
                        max_length=200,
                        unique=True,
                        validators=[chat.models.rules.validate_model_name],
                        verbose_name="model",
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(related_name="+", to="auth.group", verbose_name="groups that may use it"),
                ),
            ],
            options={
                "verbose_name": "restricted model",
                "verbose_name_plural": "restricted models",
            },
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("key", models.CharField(blank=True, max_length=15, verbose_name="API key")),
                ("model", models.CharField(max_length=200, verbose_name="model")),
                ("input_tokens", models.BigIntegerField(default=0, verbose_name="input tokens")),
                ("output_tokens", models.BigIntegerField(default=0, verbose_name="output tokens")),
                ("reasoning_tokens", models.BigIntegerField(default=0, verbose_name="reasoning tokens")),
                ("cached_tokens", models.BigIntegerField(default=0, verbose_name="cached tokens")),
                ("cost", models.DecimalField(decimal_places=9, max_digits=20, null=True, verbose_name="cost in USD")),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("request_id", models.CharField(max_length=32, verbose_name="request id")),
                ("conversation", models.UUIDField(null=True, verbose_name="conversation")),
                (
                    "finish_reason",
                    models.CharField(
                        choices=[
                            ("stop", "finished"),
                            ("tool_calls", "called tools"),
                            ("length", "cut off"),
                            ("content_filter", "filtered"),
                            ("error", "failed"),
                            ("cancelled", "cancelled"),
                        ],
                        max_length=14,
                        verbose_name="ending",
                    ),
                ),
                ("estimated", models.BooleanField(default=False, verbose_name="estimated")),
                ("first_token_ms", models.IntegerField(null=True, verbose_name="first token, ms")),
                ("duration_ms", models.IntegerField(default=0, verbose_name="duration, ms")),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now, verbose_name="created"),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "turn",
                "verbose_name_plural": "turns",
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["user", "-updated_at"], name="conversation_by_owner"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(condition=models.Q(("deleted", True)), fields=["id"], name="conversation_deleted"),
        ),
        migrations.AddConstraint(
            model_name="dailyusage",
            constraint=models.UniqueConstraint(fields=("user", "day", "key", "model"), name="one_total_a_day"),
        ),
        migrations.AddConstraint(
            model_name="limit",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("group", None), ("key__isnull", False), ("user", None)),
                    models.Q(("group", None), ("key", None), ("user__isnull", False)),
                    models.Q(("group__isnull", False), ("key", None), ("user", None)),
                    _connector="OR",
                ),
                name="limit_has_one_subject",
                violation_error_message="Choose exactly one of key, user and group.",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "id"], name="message_in_order"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(condition=models.Q(("turn__isnull", False)), fields=["turn"], name="message_by_turn"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(condition=models.Q(("deleted", True)), fields=["conversation"], name="message_deleted"),
        ),
        migrations.AddConstraint(
            model_name="replay",
            constraint=models.UniqueConstraint(fields=("user", "key"), name="one_replay_a_key"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["user"], name="turn_by_user"),
        ),
    ]
