"""Settings of Django REST framework and of its schema."""

URLCONF = "annotate.api.v1.urls"

REST_FRAMEWORK: dict[str, object] = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["annotate.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["annotate.api.throttling.HourlyLimit"],
    "DEFAULT_PARSER_CLASSES": ["annotate.api.media.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "annotate.api.media.IgnoreAccept",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotate.api.errors.handle",
    "NON_FIELD_ERRORS_KEY": "request",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS: dict[str, object] = {
    "TITLE": "Fiducial API",
    "VERSION": "1",
    "DESCRIPTION": (
        "Make a token on your account's page, and send it as `Authorization: Bearer TOKEN`."
        " It has your roles, and is blinded as you are."
    ),
    "DEFAULT_GENERATOR_CLASS": "annotate.api.schema.Generator",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_COERCE_PATH_PK": True,
    "SORT_OPERATIONS": False,
    # Choices stay where they are used: as components, those of like-named fields would collide.
    "POSTPROCESSING_HOOKS": [],
}
