from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.generic import TemplateView
from django.views.i18n import JavaScriptCatalog, set_language

from . import login, security, views

urlpatterns = [
    path("", views.chat, name="chat-page"),
    path("privacy", views.privacy, name="privacy"),
    path("login", login.LoginView.as_view(), name="login"),
    path("login/code", login.login_code, name="login-code"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("account/security", security.overview, name="security"),
    path("account/security/two-step/on", security.enrol, name="enrol"),
    path("account/security/two-step/off", security.unenrol, name="unenrol"),
    path("api/docs", TemplateView.as_view(template_name="pages/api_docs.html"), name="api-docs"),
    path("language", set_language, name="set_language"),
    path("translations.js", JavaScriptCatalog.as_view(packages=["project"]), name="translations"),
]
