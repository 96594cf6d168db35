import pytest
from agents_peer import AgentPeer


@pytest.fixture
def agent(tmp_path):
    peer = AgentPeer(tmp_path)
    yield peer
    assert not peer.living()
