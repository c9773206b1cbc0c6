"""Keeps the first release's import paths working, each with a `DeprecationWarning`.

The helper imports this on every call, so it uses only modules that Python has loaded already.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_TABLE = """
    agents.prompt:Prompt agents.prompt:LivePrompt
    agents.records:Records agents.records:RecordPlaces
    agents.screen:Line agents.screen:ScreenLine
    agents.state:Evidence agents.state:Observation
    agents.state:Verdict agents.state:StateReading
    agents.state:judge agents.state:decide_state
    agents.usage:Request agents.usage:ModelCall
    artifacts.artifact:Kind artifacts.artifact:ArtifactKind
    artifacts.shelf artifacts.storage
    artifacts.sources:Refused artifacts.sources:NotAnArtifact
    artifacts:Kind artifacts:ArtifactKind
    checks.changes:Language checks.languages:Language
    checks.context:Screened checks.changes:Screened
    checks.coverage_data:go_modules checks.resolving.go_modules:go_modules
    checks.detect.project:Project checks.detect.project:Checkout
    checks.dry:find_jscpd _retired:find_jscpd
    checks.failure checks.running.failure
    checks.import_graph checks.resolving.import_graph
    checks.mutation.cluster.bench checks.mutation.cluster.checkout
    checks.mutation.cluster.bench:Bench checks.mutation.cluster.checkout:WorkerCheckout
    checks.mutation.cluster.job:Job checks.mutation.cluster.job:ClusterJob
    checks.mutation.cluster.news checks.mutation.cluster.reports
    checks.mutation.cluster.news:News checks.mutation.cluster.reports:ClusterReport
    checks.mutation.cluster.snapshot repo.creating
    checks.mutation.cluster.snapshot:unpack repo.creating:unbundle
    checks.mutation.commands:with_pytest_plugin _retired:with_pytest_plugin
    checks.mutation.executor:Suite checks.mutation.executor:MutantCommands
    checks.mutation.launch:Run checks.mutation.launch:LimitedRun
    checks.mutation.pytest_plugin checks.mutation.inside.pytest_hooks
    checks.mutation.trial:Trial checks.mutation.trial:SuiteRunner
    checks.room checks.disk_full
    checks.syntax checks.source.syntax
    checks.tally checks.running.test_output
    cli.registry:Command cli.registry:CliCommand
    cockpit.actions.studio cockpit.actions.other_screens
    cockpit.first_run.offer:Offer cockpit.first_run.offer:SetupOffer
    cockpit.first_run.setup:Step cockpit.first_run.setup:SetupStep
    cockpit.glyphs:Mark cockpit.glyphs:Glyph
    cockpit.home.absence commands.since_you_left
    cockpit.home.camera cockpit.home.snapshot_loader
    cockpit.home.camera:Camera cockpit.home.snapshot_loader:SnapshotLoader
    cockpit.home.checks:Line cockpit.home.checks:CheckRow
    cockpit.home.doors cockpit.home.navigation
    cockpit.home.leaving cockpit.home.quit_dialog
    cockpit.home.new_task:Draft cockpit.home.new_task:TaskDraft
    cockpit.home.picture cockpit.home.snapshot
    cockpit.home.picture:Picture cockpit.home.snapshot:Snapshot
    cockpit.pack_editor.diagram:Step cockpit.pack_editor.diagram:DiagramBox
    cockpit.pack_editor.questions:Questions cockpit.pack_editor.questions:PackDialogs
    cockpit.review.case cockpit.review.gate_model
    cockpit.review.case:Case cockpit.review.gate_model:GateModel
    cockpit.review.draft commands.gate_drafts
    cockpit.review.draft:Draft commands.gate_drafts:AnswerDraft
    cockpit.task_page.deeds cockpit.task_page.actions
    cockpit.task_page.deeds:Deeds cockpit.task_page.actions:TaskActions
    cockpit.terminal.feed:Wish cockpit.terminal.feed:FeedOptions
    cockpit.terminal.haste _retired
    cockpit.viewers.browser:Entry cockpit.viewers.browser:BrowserEntry
    cockpit.viewers.sheet:Line cockpit.viewers.sheet:SheetLine
    commands.cost:Statement commands.cost:CostStatement
    commands.dossier commands.task_details
    commands.dossier:Dossier commands.task_details:TaskDetails
    commands.dossier:dossier commands.task_details:task_details
    commands.forge commands.projects_overview
    commands.forge:Forge commands.projects_overview:ProjectsOverview
    commands.forge:look commands.projects_overview:read_projects
    commands.forms:judge commands.forms:validate_answers
    commands.founding commands.new_project
    commands.founding:Founded commands.new_project:CreatedProject
    commands.founding:Wish commands.new_project:ProjectRequest
    commands.founding:commit repo.creating:commit
    commands.founding:found commands.new_project:create_project
    commands.founding:init repo.creating:init
    commands.issues:Outline commands.issues:TaskOutline
    commands.lieutenant:Line commands.lieutenant:ChatLine
    commands.packs:Draft commands.packs:PackDraft
    commands.packs:judge commands.packs:parse_draft
    commands.packs:judge_alone commands.packs:parse_draft_alone
    commands.projects:glances commands.projects:statuses
    commands.setup:Proposal commands.setup:ConfigProposal
    commands:checks commands.checks
    commands:cost commands.cost
    commands:mail commands.mail
    commands:roles commands.roles
    commands:swarm commands.swarm
    commands:tasks commands.tasks
    config.forge:state_folder config.folders:state_folder
    config.user:user_folder config.folders:config_folder
    daemon.actions actions
    daemon.actions.branch actions.pull_request.branch_gate
    daemon.actions.branch:Choice actions.pull_request.branch_gate:BranchChoice
    daemon.actions.branch:judge actions.pull_request.branch_gate:validate_answers
    daemon.actions.cleanup actions.pull_request.cleanup_gate
    daemon.actions.description actions.pull_request.description
    daemon.actions.dispatch daemon.dispatch
    daemon.actions.drift actions.pull_request.catch_up
    daemon.actions.drift:fits actions.pull_request.catch_up:merge_target_or_send_back
    daemon.actions.drift:leads actions.pull_request.catch_up:merge_branch_or_send_back
    daemon.actions.feedback actions.pull_request.pr_polling
    daemon.actions.forms actions.pull_request.forms
    daemon.actions.forms:commit_to_it actions.pull_request.forms:begin_landing
    daemon.actions.leaks actions.pull_request.secret_scan
    daemon.actions.leaks:squashed_away actions.pull_request.secret_scan:squash_if_only_in_history
    daemon.actions.link actions.pull_request.remote_host
    daemon.actions.link:Link actions.pull_request.remote_host:RemoteHost
    daemon.actions.link:patiently actions.pull_request.remote_host:run_with_back_off
    daemon.actions.merge actions.merge
    daemon.actions.merge:merged_with actions.merge:merge_or_send_back
    daemon.actions.naming actions.pull_request.branch_names
    daemon.actions.proposal actions.pull_request.pr_gate
    daemon.actions.proposal:judge actions.pull_request.pr_gate:validate_answers
    daemon.actions.proposal:propose actions.pull_request.pr_gate:open_pr_gate
    daemon.actions.publish actions.pull_request.publish
    daemon.actions.review actions.pull_request.post_gate
    daemon.admission engine.new_task
    daemon.admission:admit engine.new_task:insert_task
    daemon.announcer daemon.notices
    daemon.capacity projects.agent_cap
    daemon.capacity:admits projects.agent_cap:request_slot
    daemon.capacity:tend projects.agent_cap:renew_tickets
    daemon.capacity:withheld projects.agent_cap:must_stay_asleep
    daemon.checkouts engine.check_runs
    daemon.checkouts:Bench engine.check_runs:CheckRunner
    daemon.confinement engine.confinement
    daemon.core daemon.loop
    daemon.desk agent_requests
    daemon.desk.board agent_requests.swarmforge_board
    daemon.desk.brief agent_requests.next_output
    daemon.desk.brief:brief agent_requests.next_output:next_output
    daemon.desk.call agent_requests.context
    daemon.desk.call:Call agent_requests.context:RequestContext
    daemon.desk.feedback agent_requests.check
    daemon.desk.handoff agent_requests.handoff
    daemon.desk.intake agent_requests.outbox
    daemon.desk.intake:Desk agent_requests.outbox:OutboxReader
    daemon.desk.lieutenant agent_requests.lieutenant
    daemon.desk.notes agent_requests.note_done_ask
    daemon.desk.rate agent_requests.rate_limits
    daemon.desk.rate:Allowance agent_requests.rate_limits:RateLimit
    daemon.desk.readiness agent_requests.prepare_worktree
    daemon.desk.recall agent_requests.memory
    daemon.desk.recall:consult agent_requests.memory:answer_memory
    daemon.desk.take agent_requests.next
    daemon.desk.unannounced agent_requests.swarmforge_pane_work
    daemon.desk.verbs agent_requests.verbs
    daemon.effects engine.effects
    daemon.evidence engine.evidence
    daemon.host daemon.embedded
    daemon.host:Host daemon.embedded:EmbeddedDaemon
    daemon.inotify _retired
    daemon.inspection engine.handoff_validation
    daemon.inspection:Claim engine.handoff_validation:HandoffClaim
    daemon.inspection:Inspection engine.handoff_validation:ValidHandoff
    daemon.inspection:inspect engine.handoff_validation:validate
    daemon.jobs engine.jobs
    daemon.ledger engine.transitions
    daemon.lock engine.daemon_lock
    daemon.post engine.assignments
    daemon.post:awaiting engine.assignments:handoff_under_review
    daemon.preflight engine.preflight
    daemon.sandbox_status engine.sandbox_status
    daemon.sandbox_status:Status engine.sandbox_status:SandboxStatus
    daemon.settings engine.settings
    daemon.slots projects.agent_cap_queue
    daemon.slots:Claim projects.agent_cap_queue:SlotRequest
    daemon.spending engine.costs
    daemon.supervision seats
    daemon.supervision.attention seats.assess
    daemon.supervision.attention:Need seats.assess:NextStep
    daemon.supervision.awake seats.awake
    daemon.supervision.awake:Vigil seats.awake:SleepInhibitor
    daemon.supervision.budgets seats.budgets
    daemon.supervision.budgets:Gauge seats.budgets:BudgetUse
    daemon.supervision.budgets:Purse seats.budgets:Allowance
    daemon.supervision.concerns seats.role_alerts
    daemon.supervision.concerns:Concern seats.role_alerts:RoleAlert
    daemon.supervision.concerns:voice seats.role_alerts:set_alert
    daemon.supervision.hooks seats.hooks
    daemon.supervision.interrupts seats.interrupts
    daemon.supervision.keyboard seats.keyboard
    daemon.supervision.keyboard:Sight seats.keyboard:PaneReading
    daemon.supervision.limits seats.usage_limits
    daemon.supervision.meter seats.token_import
    daemon.supervision.meter:read seats.token_import:import_tokens
    daemon.supervision.recipe seats.launch_config
    daemon.supervision.recipe:Recipe seats.launch_config:LaunchConfig
    daemon.supervision.recipe:recipe_for seats.launch_config:launch_config_for
    daemon.supervision.resupply seats.resume_text
    daemon.supervision.seats seats.processes
    daemon.supervision.seats:vacate seats.processes:stop_seat
    daemon.supervision.shims seats.shims
    daemon.supervision.supervisor seats.supervisor
    daemon.supervision.vacancy seats.restarts
    daemon.supervision.vacancy:bury seats.restarts:record_exit
    daemon.supervision.watch seats.watch
    daemon.survey projects.status
    daemon.survey:Board projects.board:ProjectBoard
    daemon.survey:Card projects.board:TaskCard
    daemon.survey:Glance projects.status:ProjectStatus
    daemon.survey:Lookout projects.status:StatusReader
    daemon.swarmforge engine.swarmforge
    daemon.swarmforge.copies engine.swarmforge.back_copies
    daemon.swarmforge.leftovers engine.swarmforge.leftovers
    daemon.swarmforge.places engine.swarmforge.seat_places
    daemon.trust engine.trust
    daemon.verify actions.verify
    daemon.verify:passes actions.verify:check_or_send_back
    daemon.workspace engine.workspace
    demo.script:Step demo.script:ScriptStep
    heap malloc_tuning
    heap:lazy_collection _retired:lazy_collection
    helper.channel:Failure helper.channel:HelperError
    hosting.api:Reply hosting.api:ApiReply
    hosting.errors:Failure hosting.errors:HostFailure
    hosting.outgoing checks.secrets.scan
    hosting.remote:remote_names repo.settings:remote_names
    hosting.secret_files checks.secrets.files
    lazy _retired
    notify.courier notify.delivery
    notify.courier:Courier notify.delivery:DeliveryWorker
    notify.notice:Kind notify.notice:NoticeKind
    notify:Courier notify:DeliveryWorker
    notify:Kind notify:NoticeKind
    pipeline.batch:joined pipeline.batch:join_batch
    pipeline.batch:led pipeline.batch:lead_batch
    pipeline.batch:parted pipeline.batch:leave_batch
    pipeline.draft:Draft pipeline.draft:HandoffDraft
    pipeline.letter pipeline.mail
    pipeline.move:kept_for_next_role pipeline.move:keep_for_next_role
    pipeline.move:noted pipeline.move:with_facts
    pipeline.move:turned pipeline.move:next_turn
    pipeline.rework:coder pipeline.rework:reworking_stage
    pipeline.rework:conflict pipeline.rework:on_conflict
    pipeline.rework:counted pipeline.rework:counted_files
    pipeline.rework:decided pipeline.rework:on_approved
    pipeline.rework:feedback pipeline.rework:on_feedback
    pipeline.rework:moved pipeline.rework:move_to_pack
    pipeline.rework:outgrown pipeline.rework:on_outgrown
    pipeline.rework:replaced pipeline.rework:on_commit_replaced
    pipeline.rules:approved pipeline.rules:on_approved
    pipeline.rules:checks_failed pipeline.rules:on_checks_failed
    pipeline.rules:checks_passed pipeline.rules:on_checks_passed
    pipeline.rules:committed pipeline.rules:on_committed
    pipeline.rules:conflicted pipeline.rules:on_conflict
    pipeline.rules:handed pipeline.rules:on_handoff
    pipeline.rules:rejected pipeline.rules:on_rejected
    pipeline.rules:retried pipeline.rules:on_retry
    pipeline.rules:returned pipeline.rules:on_returned
    pipeline.rules:substantial pipeline.rules:is_substantial
    pipeline.rules:taken pipeline.rules:on_taken
    pipeline.shipment pipeline.pull_request
    pipeline.shipment:Shipment pipeline.pull_request:PullRequestState
    sandbox.gitconfig:Entry repo.settings:ConfigEntry
    sandbox.gitconfig:read repo.settings:entries_of
    sandbox.project:Project sandbox.project:Sandboxes
    sandbox.view:Kind sandbox.view:MountKind
    tmux.binary:run tmux.windows:run
    tmux.protocol:Notice tmux.protocol:TmuxNotice
    tmux.protocol:Reply tmux.protocol:TmuxReply
    tmux.teardown tmux.windows
"""
MOVED = dict(line.split() for line in _TABLE.strip().splitlines())
"""From each old `module` or `module:name` to its home, both without the leading `forge_tui.`."""
_MACHINERY = (__name__, "pkgutil", "importlib", "_frozen_importlib")
_CHANGED = {old.partition(":")[0] for old in MOVED}


class OldPaths:
    """An import hook. It makes the modules that are gone, and gives their lost names to those that stay."""

    @staticmethod
    def find_spec(name: str, path: "Sequence[str] | None", _target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "forge_tui" or old not in _CHANGED:
            return None
        if old in MOVED:
            return ModuleSpec(name, _Gone(name, ""), is_package=True)
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _Changed(name, spec.origin)
        return spec


class _Changed(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> "ModuleType":
        module = type(sys)(spec.name)
        vars(module)["__getattr__"] = lambda name: _find(spec.name.partition(".")[2], name)
        return module


class _Gone(_Changed):
    def exec_module(self, module: "ModuleType") -> None:
        old = module.__name__.partition(".")[2]
        _warn(old, MOVED[old])


def _find(module: str, name: str) -> object:
    old = f"{module}:{name}"
    if name == "__all__" and module in MOVED:
        renamed = [key.partition(":")[2] for key in MOVED if key.startswith(f"{module}:")]
        return [*(each for each in dir(_load(MOVED[module])) if each[0] != "_"), *renamed]
    if old in MOVED:
        home = MOVED[old]
    elif f"{module}.{name}" in MOVED:
        return _load(f"{module}.{name}")
    elif module in MOVED and not name.startswith("__"):
        home = f"{MOVED[module]}:{name}"
    else:
        raise AttributeError(f"module 'forge_tui.{module}' has no attribute {name!r}")
    found = _load(home)
    # `from package import module` asks the package first, and is not an old spelling.
    if home != f"{module}.{name}":
        _warn(old, home)
    return found


def _load(home: str) -> object:
    import pkgutil

    return pkgutil.resolve_name(f"forge_tui.{home}" if ":" in home else f"forge_tui.{home}:")


def _warn(old: str, home: str) -> None:
    import warnings

    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_MACHINERY):
        # `warn` skips Python's own import frames by itself.
        level += "importlib._bootstrap" not in frame.f_code.co_filename
        frame = frame.f_back
    old, home = old.replace(":", "."), home.replace(":", ".")
    fate = "is not used any more" if home.startswith("_retired") else f"has moved to forge_tui.{home}"
    warnings.warn(f"forge_tui.{old} {fate}. It keeps working.", DeprecationWarning, stacklevel=level)
