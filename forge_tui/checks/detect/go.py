"""Settings for a Go module."""

import os
import shutil

from forge_tui.checks.detect.project import Project, Toolchain


def toolchain(project: Project) -> Toolchain | None:
    if "go.mod" not in project.files:
        return None
    chain = Toolchain("Go", (".go",))
    if not shutil.which("go"):
        chain.notes.append("There is a go.mod, but `go` is not on PATH, so no Go check is set. Install Go.")
        return chain
    chain.commands = {
        "tests": "go test -count=1 ./...",
        "lint": "go vet ./...",
        "build": f"go build -o {os.devnull} ./...",
    }
    chain.coverage = "go test -count=1 -coverpkg=./... -coverprofile=coverage.out ./...", "coverage.out"
    return chain
