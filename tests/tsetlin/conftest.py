import shutil
import sys

import pytest

from tests.support import cuda_stand_in
from whyrec.purchases.models import clause_model
from whyrec.tsetlin import cuda


@pytest.fixture(scope="session")
def compiled_for_cpu(tmp_path_factory):
    if not shutil.which("g++") or sys.platform != "linux":
        pytest.skip("Needs a GPU, or g++ on Linux")
    return cuda_stand_in.compile_module(tmp_path_factory.mktemp("kernels"))


@pytest.fixture(scope="module")
def gpu(request):
    """This machine's GPU, or else a stand-in that runs the kernels' own source on the CPU."""
    with pytest.MonkeyPatch.context() as patch:
        if cuda.why_unavailable():
            cuda_stand_in.install(patch, request.getfixturevalue("compiled_for_cpu"))
            patch.setattr(clause_model, "gpu_obstacle", lambda: "")
        yield
