import pytest

from reprise.panel.collection import lanes
from tests.panel.collection.server import Provider


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch, provider):
    """Even an endpoint that declares no address stays on this machine."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(lanes, "PAUSES_SECONDS", (0.01, 0.02, 0.04))
