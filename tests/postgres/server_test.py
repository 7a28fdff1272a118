"""What the tests of the program on a server share."""

from harness import ProgramTest
from servers import Postgres


class ServerTest(ProgramTest):
    """Gives each class a server, and each test an empty database at `self.url`."""

    settings = {}

    @classmethod
    def setUpClass(cls):
        cls.server = Postgres(**cls.settings)
        cls.addClassCleanup(cls.server.close)

    def setUp(self):
        super().setUp()
        self.database = self.server.new_database()
        self.url = self.server.url(self.database)

    def sql(self, statements):
        return self.server.sql(statements, self.database)

    def on(self, url):
        """The options with which the program uses this store."""
        return {"env": {**self.env, "PADDOCK_STORE": url}}

    def new_role(self, name, then=""):
        """Makes a role, runs `then` with its name for {}, and returns its URL."""
        role = f"{name}_{self.database}"
        self.sql(f"CREATE ROLE {role} LOGIN PASSWORD '{self.server.password}'; {then.format(role)}")
        return self.server.url(self.database, user=role)
