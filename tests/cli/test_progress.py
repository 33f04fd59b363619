import io
import threading

from gpuenv.cli import progress as display


class Log(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Event()

    def write(self, text):
        count = super().write(text)
        self.written.set()
        return count


def test_a_log_names_a_slow_step_while_it_runs(monkeypatch):
    monkeypatch.setattr(display, "_QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr", log := Log())
    with display.TerminalProgress().step("Build"):
        assert log.written.wait(60)
        assert log.getvalue() == "Build ...\n"
    assert log.getvalue().splitlines()[-1].startswith("Build (")


def test_a_quick_step_takes_one_line(monkeypatch, capsys):
    monkeypatch.setattr(display, "_QUIET_SECONDS", 3600)
    with display.TerminalProgress().step("Build"):
        pass
    assert len(capsys.readouterr().err.splitlines()) == 1
