"""Fixtures for tests that run a real agent. Such tests carry the `agents` marker."""

import json

import pytest

from tests.agents.harness import Lab, install


@pytest.fixture
def lab(machine):
    lab = Lab(machine)
    yield lab
    lab.close()


@pytest.fixture
def mock(lab):
    return lab.mock


@pytest.fixture
def claude(lab):
    """The lab, with Claude Code pointed at the mock and its first-run questions answered."""
    install("claude")
    key = "dummy-key-for-the-mock-server"
    lab.env.update(
        ANTHROPIC_BASE_URL=lab.mock.url,
        ANTHROPIC_API_KEY=key,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        DISABLE_TELEMETRY="1",
        DISABLE_AUTOUPDATER="1",
    )
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [key[-20:]], "rejected": []},
        "projects": {str(lab.machine.folder): {"hasTrustDialogAccepted": True}},
    }
    (lab.machine.home / ".claude.json").write_text(json.dumps(answers, indent=2))
    return lab
