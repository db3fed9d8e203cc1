from django.urls import include, path

from annotate.cases.views import detail, listing, upload

app_name = "cases"
_pages = [
    path("", listing.case_list, name="list"),
    path("find/", listing.find, name="find"),
    path("calibrate/", listing.calibrate_many, name="calibrate"),
    path("clear-flags/", listing.clear_flags, name="clear_flags"),
    path("table/", listing.add_table, name="table"),
    path("upload/", upload.upload, name="upload"),
    path("upload/plan/", upload.plan, name="upload_plan"),
    path("upload/estimate/", upload.estimate, name="upload_estimate"),
    path("upload/known/", upload.known, name="upload_known"),
    path("<int:pk>/", detail.case_detail, name="detail"),
    path("<int:pk>/reset-calibration/", detail.reset_calibration, name="reset_calibration"),
    path("<int:pk>/black-out/", detail.black_out, name="black_out"),
    path("<int:pk>/clear-flag/", detail.clear_flag, name="clear_flag"),
    path("<int:pk>/thumbnail", detail.thumbnail, name="thumbnail"),
    path("<int:pk>/tiles/<int:level>/<int:column>/<int:row>", detail.tile, name="tile"),
]
urlpatterns = [path("studies/<slug:slug>/cases/", include(_pages))]
