"""The site's own settings, on a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["FIDUCIAL_HOME"] = tempfile.mkdtemp(prefix="fiducial-tests-")
# The tests share the cores, where torch's threads would spend their time waiting for each other.
os.environ["OMP_NUM_THREADS"] = "1"
atexit.register(shutil.rmtree, os.environ["FIDUCIAL_HOME"], ignore_errors=True)

from annotate.site.settings import *  # noqa: E402, F403
from annotate.site.settings import DATABASES, HOME  # noqa: E402

# A file, not memory, so that threads contend for the write lock as they do in use.
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if not os.environ.get("REDIS_URL"):
    BROKER_URL = "memory://"
