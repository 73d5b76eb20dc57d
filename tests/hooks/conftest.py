from tests.setup.conftest import user_folder  # noqa: F401  The installed hooks find `postil` on the PATH.
