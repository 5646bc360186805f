import pytest


@pytest.fixture(autouse=True)
def solver_keeps_its_memory(monkeypatch):
    """z3 frees its heap after each query. Mapping it again would take a third of the time. Huge pages help too."""
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
    for setting in ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"):
        monkeypatch.setenv(setting, str(256 << 20))
