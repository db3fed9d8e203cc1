from django.urls import include, path

from annotate.exchange.views import exports, imports, releases

app_name = "exchange"
in_a_study = [
    path("import/", imports.choose, name="import"),
    path("import/<int:pk>/", imports.preview, name="upload"),
    path("export/", exports.page, name="export"),
    path("export/files/<int:pk>/", exports.prepared, name="prepared"),
    path("export/releases/", releases.make, name="release"),
    path("export/releases/<int:version>/", releases.download, name="release_file"),
    path("export/<slug:format>/", exports.download, name="download"),
]
urlpatterns = [
    path("studies/<slug:slug>/", include(in_a_study)),
    path("releases/import/", releases.open_release, name="import_release"),
]
