"""Records the first release's keys, which are all that a user's `[keys]` had to steer clear of."""

_RECORD = """
home.start:S home.new_task:n home.approve:a home.reject:r home.zoom:z home.log:l home.mail:M home.board:b
home.checks:c home.cost:$ home.next_tab:] home.previous_tab:[ home.next_panel:tab
home.previous_panel:shift+tab home.layout:v home.pause:P home.packs:E home.memory:K home.notices:N
home.forge:F home.trust:ctrl+t home.theme:T home.back:esc home.quit:q,ctrl+c role.select:1,2,3,4,5,6,7,8,9
role.kill:x role.restart:R role.interrupt:i role.message:m role.explain:w role.history:H role.attach:t
role.shell:s role.discard:D panel.down:↓,j panel.up:↑,k panel.page_down:pgdn panel.page_up:pgup
panel.first:home,g panel.last:end,G roles.open:enter pane.release:ctrl+] needs.open:enter needs.read:space
task.open:enter task.retry:u task.start_now:o task.edit:e task.prioritise:p task.hold:space
task.cancel_task:C board.left:← board.right:→ audit.open:enter audit.search:/ audit.filter:f
audit.clear:backspace audit.follow:space mail.open:enter mail.retry:u mail.drop:d mail.reroute:o
checks.open:enter checks.rerun:u checks.override:o check_log.search:/ check_log.next_match:n
check_log.previous_match:N check_log.back:esc,q cost.open:enter new_task.submit:ctrl+s
new_task.editor:ctrl+o new_task.file:ctrl+r new_task.next_field:tab new_task.previous_field:shift+tab
new_task.cancel:esc leaving.leave:l,enter,q leaving.stop:s leaving.cancel:esc reading.next_match:n
reading.previous_match:N reading.next_tab:] reading.previous_tab:[ reading.search:/ reading.next_entry:J
reading.previous_entry:K reading.link:L reading.back:esc,q gate.approve:y gate.submit:ctrl+s gate.reject:r
gate.flags:f gate.rerun:R gate.fail:F gate.editor:ctrl+o gate.diff:d gate.plan:p gate.comment:c gate.since:s
gate.log:l gate.findings:m gate.task:t gate.cancel_task:x task_page.gate:a task_page.follow_up:t
task_page.open:o task_page.save:w task_page.rerun:R task_page.override:O task_page.diff:d
task_page.evidence:e task_page.log:l task_page.shell:s task_page.hand_back:h task_page.findings:m
questions.submit:ctrl+s questions.cancel:esc list.cursor_down:j,↓ list.cursor_up:k,↑ list.page_down:pgdn
list.page_up:pgup list.first:home,g list.last:end,G choose.tick:space choose.accept:enter choose.cancel:esc
packs.open:enter,e packs.new:n packs.copy:c packs.default:d packs.trust:t packs.export:x packs.import:i
packs.back:esc,q editor.open:enter editor.save:ctrl+s editor.add:a editor.remove:x,delete
editor.reset:r,backspace editor.prompt:p editor.earlier:K,shift+↑ editor.later:J,shift+↓ editor.undo:u
editor.save_as:S editor.source:t editor.outline:h,← editor.settings:l,→ editor.back:esc,q setup.open:enter
setup.write:y setup.look:r setup.back:esc setup.leave:q trust.accept:y trust.back:esc,n,q memory.search:/
memory.add:n memory.open:e,enter memory.pin:p memory.archive:x memory.restore:r memory.shelf:A
memory.back:esc,q notices.resend:r notices.test:t notices.filter:f notices.back:esc,q forge.open:enter
forge.approve:a forge.reject:r forge.start:o forge.stop:c forge.talk:l forge.new:n forge.add:A
forge.remove:x forge.history:h forge.dismiss_lieutenant:L forge.next_panel:tab forge.back:esc forge.quit:q
new_project.submit:ctrl+s new_project.editor:ctrl+o new_project.cancel:esc app.help:?,f1 app.palette:ctrl+p
app.quit:ctrl+q confirm.yes:y confirm.no:esc,n prompt.submit:ctrl+s prompt.editor:ctrl+o prompt.cancel:esc
reader.back:esc,q reader.down:j reader.up:k reader.copy:y picker.choose:enter picker.down:↓ picker.up:↑
picker.cancel:esc history.search:/ history.older:n history.newer:N history.select:v,space
history.copy:y,enter history.back:esc,q
"""
RELEASED = {identity: keys.split(",") for identity, keys in (each.split(":") for each in _RECORD.split())}
"""Each action's keys, as a person writes them."""
