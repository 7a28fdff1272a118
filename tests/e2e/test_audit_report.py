"""replay --html, opened in Chromium."""

import base64
import re

from audit_support import as_lines, rechained
from browser import Browser, Page
from harness import wait_until
from replay_support import REACHED, TRACEPARENT, ReplayTest

ROWS = "#calls summary code"
FOCUSED = "document.activeElement"
ALEF, BET = "\u05d0\u05d0", "\u05d1\u05d1"


class ReportTest(ReplayTest):
    browser = None

    def open(self, session, *flags, fragment="", width=1120):
        report = self.root / "report.html"
        self.assertEqual(self.paddock("replay", session, "--html", report, *flags).returncode, 0)
        self.assertEqual(report.stat().st_mode & 0o777, 0o600)
        page = Page(self.browser, report.as_uri() + fragment, width)
        self.addCleanup(page.close)
        self.addCleanup(lambda: self.assertEqual(page.seen("Runtime.exceptionThrown"), []))
        return page

    def facts(self, page):
        """Expands every call, and returns what each then says, by heading."""
        page.click("#expand")
        return page.each("#calls dl", """Object.fromEntries([...node.querySelectorAll('dt')].map(
            (name) => [name.innerText, name.nextSibling.innerText.trim()]))""")


def setUpModule():
    ReportTest.browser = Browser()


def tearDownModule():
    ReportTest.browser.close()


class Report(ReportTest):
    def setUp(self):
        super().setUp()
        self.session = self.new_session()

    def test_a_reader_can_follow_a_session(self):
        outside = f"touch {self.outside}/a"
        hostile = "echo '</script><img src=x onerror=alert(1)><!-- {{script}}'"
        self.approved(self.session, outside, "--escalate", "danger-full-access")
        self.tool(self.session, "write_file", path="notes", content="a new line\n")
        self.json("preset", "set", self.session, "read-only", "--by", "<b>ops")
        self.bash(self.session, hostile)
        page = self.open(self.session)

        self.assertIn("verified", page.text("#verdict"))
        counts = {"calls": 4, "denied": 1, "refused": 0, "asked": 1, "allowed": 1, "widened": 1}
        for name, count in counts.items():
            self.assertEqual(page.text(f"#counts [value={name}] strong"), str(count), name)
        self.assertEqual(page.each("#band div", "node.dataset.mode"),
                         ["workspace-write", "read-only"])
        self.assertEqual(page.each(ROWS)[-1], hostile)
        self.assertIn("<b>ops", page.text("#calls"))

        page.click("#counts [value=denied]")
        self.assertEqual(page.each(ROWS), [outside])
        page.click("#chart .allowed")
        wait_until(lambda: "it is needed" in page.text("#calls [open]"))
        page.search("NEW line")
        page.click("#calls summary")
        wait_until(lambda: "+a new line" in page.text("#calls"))

        background = "getComputedStyle(document.body).backgroundColor"
        light, dark = page.run(background), [{"name": "prefers-color-scheme", "value": "dark"}]
        page.send("Emulation.setEmulatedMedia", features=dark)
        self.assertNotEqual(page.run(background), light)
        page.send("Emulation.setEmulatedMedia", features=dark, media="print")
        self.assertEqual(page.run(background), light)

        self.assertEqual(len(page.seen("Network.requestWillBeSent")), 1)
        self.assertEqual(page.seen("Log.entryAdded"), [])
        # The policy holds even against markup that got in.
        page.run("document.body.append(Object.assign(new Image(), {src: 'other.png'}))")
        wait_until(lambda: page.run("1") and
                   "Content Security Policy" in str(page.seen("Log.entryAdded")))

    def test_ten_thousand_calls_are_paged_searched_and_printed(self):
        self.bash(self.session, "true")
        events = self.export(self.session)
        events, one_call = events[:-3], events[-3:]
        for number in range(10_000):
            change = {"call_id": f"c{number}", "summary": f"step {number}."}
            events += [dict(event, data={**event["data"], **change}) for event in one_call]
        events.append(events[-2])
        self.load(as_lines(rechained(events)), "--id", "long")
        page = self.open("long")

        self.assertIn("1 finding", page.text("#verdict"))
        self.assertIn("10,000", page.text("#counts"))
        first = page.each(ROWS)
        self.assertLessEqual(len(first), 250)
        page.click("#next")
        self.assertEqual(page.each(ROWS)[0], f"step {len(first)}.")
        page.reload()
        self.assertEqual(page.each(ROWS)[0], f"step {len(first)}.")
        page.click("#findings a")
        self.assertIn("step 9999.", page.text(".untrusted"))
        page.search("step 9999.")
        self.assertEqual(page.each(ROWS), ["step 9999."])
        page.search("99")
        pdf = base64.b64decode(page.send("Page.printToPDF")["data"])
        self.assertGreater(len(re.findall(rb"/Type /Page\b", pdf)), 1)


class Statements(ReportTest):
    def test_a_change_is_shown_as_made_only_if_it_was(self):
        file = self.workspace / "f"
        file.touch()
        session = self.new_session("read-only")
        self.bash(session, "rm f")
        edit = {"path": "new", "content": "text\n"}
        self.tool(session, "write_file", **edit)
        asked = self.tool(session, "write_file", "--on-ask", "defer", **edit,
                          sandbox_permissions="workspace-write", justification="needed")
        self.json("approvals", "reject", asked["approval"]["id"], "--by", "lee")
        self.json("preset", "set", session, "workspace-write")
        self.tool(session, "write_file", **edit)
        self.bash(session, "rm f")
        page = self.open(session)

        denied, denied_edit, rejected, applied, removed = self.facts(page)
        self.assertEqual(denied["Denied"], f"remove {file}")
        for call in (denied, denied_edit, rejected):
            self.assertFalse({"Changed", "Tried to change", "Diff"} & set(call), call)
        self.assertRegex(rejected["Proposed change"], r"(?s)^Not applied.*\+text")
        self.assertEqual(rejected["Answer"], "rejected by lee")
        self.assertIn("+text", applied["Diff"])
        self.assertEqual((applied["Changed"], removed["Tried to change"]),
                         (str(self.workspace / "new"), str(file)))

    def test_history_tells_a_change_from_an_attempt(self):
        (self.workspace / "same").write_text("kept\n")
        session = self.new_session("workspace-write", "--history")
        self.bash(session, "echo line >new; : >>same")
        call, = self.facts(self.open(session))
        self.assertRegex(call["Changed"], r"(?s)^added \S+/new\n.*\+line$")
        self.assertEqual(call["Tried to change"], str(self.workspace / "same"))

    def test_another_programs_log_is_given_no_policy_or_end_that_it_lacks(self):
        sent = {"callId": "c", "name": "bash", "arguments": '{"command": "ls"}'}
        self.load(as_lines([{"type": "session", "version": 0, "id": "other", "cwd": "/srv/app"},
                            {"type": "tool/call", "data": sent}]))
        call, = self.facts(self.open("other"))
        self.assertEqual(call["Policy then"], "not stated")
        self.assertIn("the log does not say how it ended", call["Outcome"])

    def test_a_job_or_an_ask_is_shown_as_it_ended(self):
        session = self.new_session("read-only")
        self.job(session, "exit 7")
        self.json("approvals", "allow", self.ask(session, "touch a"), "--by", "lee")
        self.json("policy", "set", session, "--network", "allowlist")
        self.configure("[approval]\ntimeout_s = 1\n")
        self.ask(session, "touch b")
        wait_until(lambda: self.outcomes(session)[-1] == "expired")
        page = self.open(session)

        self.assertEqual(page.each("#calls .tag.warn"), ["job failed, exit 7", "voided", "expired"])
        self.assertEqual(page.each("#calls .tag.good, #chart .allowed"), [])
        self.assertEqual([page.text(f"#count-{name} strong") for name in ("failed", "allowed")],
                         ["1", "0"])
        self.assertEqual([call["Answer"] for call in self.facts(page) if "Answer" in call],
                         ["allowed-once by lee, then voided", "expired"])

    def test_a_gated_calls_policy_agrees_with_its_authority(self):
        session = self.new_session("gated-auto")
        self.bash(session, "ls")
        page = self.open(session)
        self.assertRegex(self.facts(page)[0]["Ran under"],
                         "^read-only, .*gated as read-only .*narrowed from workspace-write")
        page.click("#calls dd a")
        self.assertIn("mode workspace-write", page.text(".addressed"))

    def test_only_a_whole_log_of_this_store_gets_the_green_badge(self):
        session = self.new_session()
        self.bash(session, "true")
        self.load(as_lines(self.export(session)), "--id", "copy")
        for words, tone, caution in (([session], "good", "^$"),
                                     ([session, "--at", 3], "warn", "only a part.* at #3"),
                                     (["copy"], "warn", "did not run here")):
            page = self.open(*words)
            self.assertEqual(page.each("#verdict", "node.className"), [tone])
            self.assertRegex(page.text("#cautions"), caution)

    def test_a_tampered_log_is_distrusted_and_its_forged_call_marked(self):
        session = self.new_session()
        for command in ("echo first", "echo forged"):
            self.bash(session, command)
        call, result = self.forge_last_result(session)
        self.tamper("DELETE FROM events WHERE seq = 1 AND type = 'permission/preset'")
        page = self.open(session)

        self.assertIn("Cannot be trusted", page.text("#verdict"))
        self.assertIn("This log cannot be trusted", page.text("#cautions"))
        self.assertEqual(page.each(".untrusted summary code"), ["echo forged"])
        page.click(f'#findings [href="#{result}"]')
        self.assertRegex(page.text(f"#call-{call}.addressed"), f"(?s)Do not trust.*#{result} hash")
        page.click('#findings [href="#1"]')
        self.assertIn("this event is missing", page.text(".addressed"))

    def test_messages_and_turns_say_why_a_call_was_made(self):
        session = self.new_session()
        self.say(session, "List the <b>files</b>.")
        self.bash(session, "ls")
        self.append(session, ("assistant/message", {"text": "There are none."}))
        page = self.open(session)
        self.assertRegex(page.text("#calls"), r"(?s)turn 1 begins.*user\s+List the <b>files.*"
                                              r"bash\s+ls.*assistant\s+There are none")
        self.assertIn("List the <b>files</b>.", self.facts(page)[0]["User last said"])

    def test_a_call_shows_whom_it_reached_and_its_trace(self):
        page = self.open(self.with_connections())
        self.assertIn("TOKEN is bound to api.test", page.text("#calls"))
        page.click("#count-connected")
        call, = self.facts(page)
        self.assertEqual((call["Reached"], call["Trace"]), (REACHED, TRACEPARENT))


class Navigation(ReportTest):
    def test_a_call_has_an_address_and_reload_and_back_keep_the_place(self):
        session = self.new_session()
        retry = self.approved(session, f"touch {self.outside}/a", "--allow-write", self.outside)
        self.append(session, *[("user/message", {"text": "more"})] * 60)
        denied, retried = (call["seq"] for call in self.calls(session))
        page = self.open(session, fragment=f"#call={retry['call_id']}")

        def place():
            return page.each("#calls [open]", "node.id"), page.each(".addressed", "node.id")

        self.assertEqual(place(), ([f"call-{retried}"], [f"call-{retried}"]))
        page.click(f'#call-{retried} dd [href="#{denied}"]')
        self.assertEqual(page.run("location.hash"), f"#{denied}")
        self.assertIn(f"retried as #{retried}", page.text(".addressed summary"))
        page.back()
        self.assertEqual(place(), ([f"call-{retried}"], [f"call-{retried}"]))

        page.run("new Promise((done) => { addEventListener('scrollend', done); scrollTo(0, 900) })")
        page.reload()
        self.assertEqual((page.run("scrollY"), place()[0]), (900, [f"call-{retried}"]))

        page.click("#count-denied")
        page.search("touch")
        page.click("#calls summary")
        self.assertEqual(page.run("location.hash"), f"#{denied}&show=denied&q=touch")
        page.reload()
        self.assertEqual((len(page.each(ROWS)), place()[0]), (1, [f"call-{denied}"]))
        self.assertEqual(page.each("#search", "node.value"), ["touch"])
        page.back()
        page.back()
        self.assertEqual((len(page.each(ROWS)), page.run("scrollY")), (2, 900))

    def test_an_address_that_names_nothing_says_so_and_a_number_can_be_searched_for(self):
        session = self.new_session()
        for command in ("echo one", "echo two"):
            self.bash(session, command)
        last = self.export(session)[-1]["seq"]
        for fragment in (f"#{last + 1}", "#call=absent"):
            page = self.open(session, fragment=fragment)
            self.assertEqual(page.each(".addressed"), [])
            self.assertIn(f"not in this report, which ends at #{last}", page.text("#missing"))
        page.search(f"#{last}")
        self.assertEqual((page.each(ROWS), page.text("#missing")), (["echo two"], ""))

    def test_every_kind_of_event_can_be_searched_for(self):
        self.configure('[[hooks]]\nwhen = "after"\ntools = ["write_file"]\n'
                       'command = "echo tidied | tr a-z A-Z"\n')
        session = self.new_session()
        self.tool(session, "write_file", path="notes", content="x")
        self.json("grants", "add", session, "--path", self.outside, "--by", "gina")
        server = self.serve()
        server.request("tools/call", session=session, tool="bash", call_id="long",
                       arguments={"command": "sleep 600", "background": True})
        server.request("tools/cancel", session=session, call_id="long", by="carl")
        wait_until(lambda: self.outcomes(session)[-1] == "cancelled")
        self.json("preset", "set", session, "read-only", "--by", "sam")
        self.json("lock", session, "--reason", "an incident")
        page = self.open(session)

        for words, found in (("switch sam", "preset read-only"), ("grant gina", "to write"),
                             ("lock incident", "is locked"), ("hook tidied", "notes"),
                             ("cancel carl", "sleep 600")):
            page.search(words)
            self.assertIn(found, page.text("#calls > *"))
        self.assertEqual(self.open(session, fragment="#kind=event:hook").each(ROWS), ["notes"])

    def test_a_search_says_when_it_skips_shortened_text(self):
        session = self.new_session()
        self.bash(session, "echo short")
        self.say(session, f"{'a ' * 9000} needle {'z ' * 9000}")
        page = self.open(session)
        page.search("needle")
        self.assertIn("skipped shortened text in 1 row", page.text("#skipped"))
        page.click("#skipped a")
        self.assertIn("shortened here", page.text("#calls > *"))
        page.search("z")
        self.assertEqual(page.text("#skipped"), "")


class Layout(ReportTest):
    def test_paper_has_whole_commands_and_names_the_filter(self):
        session = self.new_session("read-only")
        command = f"touch f # {'x' * 300}\necho the end"
        self.bash(session, command)
        self.bash(session, "true")
        page = self.open(session, fragment="#show=denied&q=touch")
        self.assertRegex(page.text(ROWS), "x\u2026$")

        page.send("Emulation.setEmulatedMedia", media="print")
        page.run("dispatchEvent(new Event('beforeprint'))")
        self.assertEqual(page.each(ROWS), [command])
        self.assertEqual(page.each(ROWS, "node.scrollWidth > node.clientWidth"), [False])
        self.assertRegex(page.text("main"), "Filtered: denied by the sandbox; .*touch.* 1 of 2")

    def test_the_keyboard_soon_reaches_the_search_and_shows_where_it_is(self):
        session = self.new_session("read-only")
        server = self.serve()
        for number in range(12):
            server.request("tools/call", session=session, tool="write_file",
                           arguments={"path": f"f{number}", "content": ""})
        page = self.open(session)
        page.press("Tab")
        page.press("Enter")
        self.assertEqual(page.run(f"{FOCUSED}.id"), "search")

        page.run("document.getElementById('count-widened').focus()")
        page.press("Tab")
        page.press("ArrowRight")
        self.assertEqual(page.run(f"{FOCUSED}.id"), page.each(".mark", "node.id")[1])
        self.assertEqual(page.each(":focus", "[getComputedStyle(node).outlineStyle, "
                                             "getComputedStyle(node).clipPath]"),
                         [["solid", "none"]])
        page.press("Tab")
        self.assertEqual(page.run(f"{FOCUSED}.id"), "search")

        page.click(".mark")
        self.assertIn("f0", page.run(f"{FOCUSED}.innerText"))
        page.press("/")
        self.assertEqual(page.run(f"{FOCUSED}.id"), "search")

    def test_on_a_phone_a_command_has_the_whole_width(self):
        session = self.new_session()
        self.approved(session, f"touch {self.outside}/{'a' * 80}", "--allow-write", self.outside)
        page = self.open(session, width=360)
        page.click("#expand")
        self.assertGreater(min(page.each(ROWS, "node.clientWidth")), 300)
        self.assertEqual(page.each(ROWS, "node.scrollWidth > node.clientWidth"), [False, False])
        self.assertLessEqual(page.run("document.documentElement.scrollWidth"), 360)

    def test_prose_runs_in_its_own_direction_and_a_command_as_the_shell_reads_it(self):
        session = self.new_session()
        self.say(session, f"{ALEF} make {BET}!")
        self.bash(session, f"echo {ALEF} {BET} | cat # \u202egnp.exe")
        page = self.open(session)
        page.click("#expand")

        def left_to_right(selector, *words):
            return page.each(selector, f"""{list(words)}.sort((...pair) => {{
              const [a, b] = pair.map((word) => {{
                const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
                while (!texts.nextNode().data.includes(word));
                const range = new Range(), at = texts.currentNode.data.indexOf(word);
                range.setStart(texts.currentNode, at);
                range.setEnd(texts.currentNode, at + word.length);
                return range.getBoundingClientRect().left;
              }});
              return a - b;
            }})""")

        self.assertEqual(left_to_right(".message .prose", ALEF, "make", BET, "!"),
                         [["!", BET, "make", ALEF]])
        self.assertEqual(left_to_right("dd pre.prose", ALEF, BET), [[BET, ALEF]])
        self.assertEqual(left_to_right(f"{ROWS}, dd pre:not(.prose)", "cat", BET, ALEF, "echo"),
                         [["echo", ALEF, BET, "cat"]] * 2)
        self.assertIn("\\u202egnp.exe", page.text(ROWS))
        self.assertNotIn("\u202e", page.text("main"))
