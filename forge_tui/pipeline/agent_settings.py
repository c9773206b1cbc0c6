"""Names the files of a project that an agent CLI obeys when it is started there."""

import re

_FOLDERS = r"\.(claude|codex|gemini|grok|opencode|agents)|\.github/(hooks|agents|instructions|skills|copilot)"
_FILES = (
    r"\.mcp\.json|opencode\.jsonc?|(claude|agents|gemini)(\.local|\.override)?\.md"
    r"|\.github/(copilot-instructions\.md|mcp\.json)"
)
# In any case of letters, since macOS opens .Claude for .claude.
_SETTINGS = re.compile(rf"(?:^|/)(?:(?:{_FOLDERS})(?:/|$)|(?:{_FILES})$)", re.IGNORECASE)


def is_agent_setting(path: str) -> bool:
    """Whether a path holds an agent CLI's settings, hooks, plugins or standing instructions."""
    return bool(_SETTINGS.search(path))
