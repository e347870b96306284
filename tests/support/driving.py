"""One host's driver, called as the core would call it."""

from support.processes import eventually
from turnkeep.adapters.hosts.logs import latest_output
from turnkeep.core.ports.host import CallId, RunHost


class Driving:
    def __init__(self, host, home, project):
        self.host, self.home, self.project = host, home, project
        self.call = CallId("t1", 0)

    def start(self, prompt="Work.", capture="", **fields):
        self.call = CallId("t1", self.call.number + 1)
        run = RunHost(self.call, "todo", "agent", str(self.project), prompt, capture, **fields)
        self.host.start("goal", run)

    def news_when(self, condition):
        def look():
            news = self.host.wait("goal", self.call, 0.2)
            assert condition(news) or not news.ending, (news, self.log)
            return condition(news) and news

        return eventually(look, seconds=120)

    def run(self, prompt="Work.", **fields):
        self.start(prompt, **fields)
        return self.news_when(lambda news: news.ending)

    def end(self):
        return self.host.end("goal", self.call)

    @property
    def log(self):
        return latest_output(self.home, "goal", "t1", 20_000)
