"""Lists the command line's first words, and writes them up as the help."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Word:
    module: str
    """The module of this package that declares its commands. Only the one that is asked for is imported."""
    summary: str
    examples: tuple[str, ...] = ()


SECTIONS = {
    "Getting started": {
        "demo": Word("demo", "Watch scripted agents at work; needs no account."),
        "init": Word(
            "setup",
            "Write forge.toml, trust its commands, and try them on HEAD.",
            ("init", "init --pack four-pack --agent codex"),
        ),
        "trust": Word("setup", "Accept the commands that this repository's config would run."),
        "doctor": Word("setup", "Look for whatever would get in the way.", ("doctor --trial",)),
        "check": Word(
            "check",
            "Run checks on HEAD as the daemon would.",
            ("check", "check tests mutation --base main", "check --history 5"),
        ),
    },
    "Work": {
        "task": Word(
            "tasks",
            "Add, show and steer tasks.",
            (
                'task add "Dark mode" "Add a switch to the settings page."',
                'task show "Dark mode" --diff',
                'task revert "Dark mode"',
            ),
        ),
        "goal": Word(
            "goals",
            "Have a large request planned as tasks, and steer them whole.",
            ("goal add Billing --file billing.md", "goal approve Billing"),
        ),
        "gate": Word(
            "gates",
            "Show and answer gates.",
            ('gate approve "Dark mode"', 'gate reject "Dark mode" -m "Keep the old colours."'),
        ),
        "alert": Word("alerts", "Show and dismiss what needs you besides gates.", ("alert dismiss coder",)),
        "wait": Word(
            "wait",
            "Wait until a task, or all, has ended or needs you.",
            ('wait "Dark mode" --timeout 600',),
        ),
    },
    "Watching": {
        "status": Word("status", "Show roles, tasks and what needs you.", ("status --json",)),
        "log": Word("log", "Show, follow or verify the audit log.", ("log --last 20 --follow",)),
        "cost": Word("cost", "Show tokens and estimated dollars.", ("cost --role coder",)),
        "stats": Word("stats", "Show how tasks went, by pack, agent and model."),
        "artifact": Word(
            "artifacts", "Show and export what stages produced.", ("artifact show plans/dark-mode.md",)
        ),
    },
    "The swarm": {
        "run": Word("swarm", "Run the daemon without a UI."),
        "stop": Word("swarm", "Stop the daemon and every role. Work is kept."),
        "pause": Word("swarm", "Interrupt every role and start nothing new."),
        "resume": Word("swarm", "Carry on after a pause."),
        "role": Word(
            "roles",
            "Show, message, interrupt, restart and kill roles.",
            ("role restart coder", "role scale coder 3"),
        ),
        "mail": Word("mail", "Show the queues; retry or drop failed mail.", ("mail list --role coder",)),
        "pack": Word(
            "packs", "List, make, check and share packs.", ("pack show solo", "pack new mine --from solo")
        ),
        "memory": Word("memory", "Search and keep the project's memory.", ("memory search login",)),
    },
    "Leaving it running": {
        "service": Word("service", "Keep the daemon running as a systemd or launchd service."),
        "trigger": Word("triggers", "Show the schedules and labels that start tasks.", ("trigger list",)),
        "network": Word(
            "network", "Show and allow the hosts behind the fence.", ("network allow example.com:443",)
        ),
        "notify": Word("notices", "Test and resend notices.", ("notify test",)),
        "project": Word("projects", "Keep a list of projects, and run several at once.", ("project add .",)),
        "lieutenant": Word("lieutenant", "Talk to an agent that proposes tasks across projects."),
    },
    "Housekeeping": {
        "clean": Word("cleaning", "Remove landed branches, idle worktrees and caches.", ("clean --dry-run",)),
        "uninstall": Word("cleaning", "Leave the repository as forge-tui found it."),
        "completion": Word(
            "completion", "Print the script that lets a shell complete names.", ("completion bash",)
        ),
        "help": Word("about", "Show the help of a command.", ("help task add",)),
        "version": Word("about", "Print the version."),
    },
}
WORDS = {name: word for section in SECTIONS.values() for name, word in section.items()}


def examples(*words: str) -> str:
    """Return the examples of the command that begins with these words, as a section of its help."""
    found = [it for it in WORDS[words[0]].examples if tuple(it.split()[: len(words)]) == words]
    return "\n".join(["examples:", *(f"  forge-tui {it}" for it in found)]) if found else ""


def listing() -> str:
    """Return every first word under its heading, and the commands of a first day."""
    sections = (
        "\n".join([f"{title}:", *(f"  {name:<12}{word.summary}" for name, word in section.items())])
        for title, section in SECTIONS.items()
    )
    first_day = ("init", WORDS["task"].examples[0], "status", WORDS["gate"].examples[0], "help task")
    return "\n\n".join([*sections, "\n".join(["Examples:", *(f"  forge-tui {it}" for it in first_day)])])
