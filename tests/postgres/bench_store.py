"""What a log in PostgreSQL costs a call. `tools/dev bench fleet` runs it; a miss fails it."""

import statistics
import time
from collections.abc import Callable

from harness import ProgramTest, Server, wait_until
from relay import Relay
from servers import Postgres


def milliseconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1000


def medians(rounds: int, *jobs: Callable[[], object]) -> list[float]:
    """They take turns, after one round that does not count."""
    times = [[milliseconds(job) for job in jobs] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:])]


class Store(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.server = Postgres(fsync="on")
        self.addCleanup(self.server.close)

    def report(self, what: str, value: float, unit: str, at_most: float | None = None) -> None:
        print(f"  {what:<56}{value:>10.2f} {unit}" + (f"  at most {at_most}" if at_most else ""))
        with self.subTest(what):
            self.assertLessEqual(value, at_most or value)

    def engine(self, database: str = "postgres") -> Server:
        return self.serve("serve", "--store", self.server.url(database))

    def calling(self, engine: Server, sessions: list[str]) -> Callable[[], None]:
        """Each run calls `true` in the next of the sessions."""
        def call() -> None:
            sessions.append(sessions.pop(0))
            self.assert_ended(engine.request("tools/call", session=sessions[0], tool="bash",
                                             arguments={"command": "true"}), "ok")
        return call

    def test_call(self) -> None:
        there, here = medians(200, *(self.calling(engine, [engine.request("session/create")["id"]])
                                     for engine in (self.engine(), self.serve())))
        self.report("a call on PostgreSQL", there, "ms")
        self.report("against the same on SQLite", there / here, "x", 2)

    def test_round_trips_and_connections(self) -> None:
        with Relay(self.server.port) as relay:
            engine = self.serve("serve", "--store", self.server.url(port=relay.port))
            sessions = [engine.request("session/create")["id"] for _ in range(200)]
            call, trips = self.calling(engine, sessions), []
            for _ in sessions:
                before = relay.round_trips
                call()
                trips.append(relay.round_trips - before)
            self.report("round trips of a call", statistics.median(trips), "", 6)
            for request in [engine.begin("tools/call", session=session, tool="bash",
                                         arguments={"command": "sleep 1"}) for session in sessions]:
                self.assert_ended(engine.result(request), "ok")
            self.report("connections ever made, with 200 calls at once", relay.connections, "", 8)

    def test_many_sessions(self) -> None:
        jobs = []
        for count in (100_000, 1000):
            database = self.server.new_database()
            maker = self.engine(database)
            sessions = [maker.request("session/create")["id"] for _ in range(101)]
            for _ in sessions:
                self.calling(maker, sessions)()
            # The rest are copies of one, which is quicker than making them.
            self.server.sql(f"""
                INSERT INTO sessions (id, name, state) SELECT 2 + (random() * 4e18)::bigint,
                  'copy' || n, 'open' FROM generate_series({len(sessions) + 1}, {count}) n;
                CREATE TEMP VIEW copies AS SELECT copy.id AS copy, model.id AS session
                  FROM sessions copy, sessions model
                  WHERE copy.name LIKE 'copy%' AND model.name = '{sessions[0]}';
                INSERT INTO events (session, seq, time, type, data, hash)
                  SELECT copy, seq, time, type, left(data, 200), hash FROM copies
                  JOIN events USING (session);
                INSERT INTO tags SELECT copy, tag, seq FROM copies JOIN tags USING (session);
                CHECKPOINT""", database)
            jobs.append(self.calling(self.engine(database), sessions))
        # The first hundred are in sessions that the engine has not seen.
        for sessions_are in ("new to the engine", "known to the engine"):
            many, few = medians(100, *jobs)
            self.report(f"100,000 sessions against 1,000, {sessions_are}", many / few, "x", 1.2)

    def test_long_session(self) -> None:
        engine = self.engine()
        long, fresh = (engine.request("session/create")["id"] for _ in range(2))
        for _ in range(100):
            engine.request("session/append", session=long,
                           events=[{"type": "chat/message", "data": {"text": "x" * 100}}] * 1000)
        slow, quick = medians(200, self.calling(engine, [long]), self.calling(engine, [fresh]))
        self.report("a call after 100,000 events against a fresh one", slow / quick, "x", 1.15)

    def test_reaction(self) -> None:
        self.configure("approval.require_denial = false")
        worker, other = self.engine(), self.engine()
        session = worker.request("session/create")["id"]

        def time_to_end(phase: int, arguments: dict[str, str], ready: Callable[[], object],
                        act: Callable[[], object]) -> float:
            call = worker.begin("tools/call", session=session, tool="bash", arguments=arguments)
            wait_until(ready)
            time.sleep((20 + phase) / 1000)  # Any moment between two polls.
            return milliseconds(lambda: (act(), worker.result(call)))

        def asks() -> list[dict[str, str]]:
            return other.request("approvals/list")

        answers, locks = [], []
        for phase in range(31):
            answers.append(time_to_end(
                phase, {"command": "true", "network": "host", "justification": "To wait."}, asks,
                lambda: other.request("approvals/decide", id=asks()[0]["id"],
                                      outcome="allowed-once")))
            locks.append(time_to_end(
                phase, {"command": "sleep 60"},
                lambda: other.request("session/get", session=session)["running"],
                lambda: other.request("session/lock", session=session)))
            other.request("session/unlock", session=session)
        self.report("from another engine's answer to the call's result",
                    statistics.median(answers), "ms", 100)
        self.report("from another engine's lock to the call's end",
                    statistics.median(locks), "ms", 100)
