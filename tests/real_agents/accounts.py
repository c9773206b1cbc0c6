"""What a user who has logged in would have in their home, aimed at the scripted server with a dummy key."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.support.repos import write

BIN = Path(__file__).resolve().parents[2] / ".tools" / "agents" / "bin"
CLIS = ("claude", "codex", "gemini", "copilot", "opencode")

CODEX = """
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
# The test's repository lies in the temporary folder, which the sandbox would leave open.
[sandbox_workspace_write]
exclude_slash_tmp = true
exclude_tmpdir_env_var = true
"""


@dataclass(frozen=True)
class Account:
    model: str
    env: dict
    files: dict


def sign_in(cli, home, url, trusted):
    """`trusted` is the repository that the user has trusted, or None."""
    account = globals()[f"_{cli}"](url, [str(trusted)] if trusted else [])
    write(home, {name: c if isinstance(c, str) else json.dumps(c) for name, c in account.files.items()})
    return account


def _claude(url, trusted):
    projects = {path: {"hasTrustDialogAccepted": True} for path in trusted}
    return Account(
        "claude-opus-5-5",
        {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "dummy"},
        {".claude.json": {"hasCompletedOnboarding": True, "projects": projects}},
    )


def _codex(url, trusted):
    trust = "".join(f'[projects."{path}"]\ntrust_level = "trusted"\n' for path in trusted)
    return Account(
        "scripted", {"SCRIPTED_KEY": "dummy"}, {".codex/config.toml": CODEX.format(url=url) + trust}
    )


def _gemini(url, trusted):
    return Account(
        "gemini-2.5-flash",
        {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"},
        {
            ".gemini/settings.json": {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "general": {"enableAutoUpdate": False},
                "privacy": {"usageStatisticsEnabled": False},
            },
            ".gemini/trustedFolders.json": dict.fromkeys(trusted, "TRUST_FOLDER"),
        },
    )


def _copilot(url, trusted):
    env = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{url}/v1"}
    return Account(
        "gpt-4.1",
        env | {"COPILOT_PROVIDER_API_KEY": "dummy"},
        {".copilot/config.json": {"trustedFolders": trusted}},
    )


def _opencode(url, _trusted):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"scripted": {}},
    }
    return Account(
        "scripted/scripted",
        {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "npm_config_offline": "true",
        },
        {".config/opencode/opencode.json": {"provider": {"scripted": provider}}},
    )
