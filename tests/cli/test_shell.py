"""The prompt."""

import os
import signal

from program import PATIENCE, from_lines

PROMPT = "tuplegrid> "


def test_filters_fields_and_json_need_no_quotes(server):
    script = """
        # A comment's quote is no quote.
        create "my orders" id INTEGER PRIMARY KEY, "the note" TEXT --index id
        put "my orders" {"id": 1, "the note": "it's \\"a\\" --test"}
        put my\\ orders '{"id": 2}'
        get "my orders" 9
        query "my orders" "the note" = 'it''s "a" --test' --limit 5
        query "my orders" "id = 2"
        exit
        drop "my orders"
    """
    assert [row["id"] for row in from_lines(server.run("shell", stdin=script))] == [1, 2]
    assert server.count("my orders") == 2


def test_a_script_stops_at_its_first_error(server):
    server.fill_numbers(1)
    for mistake in ("query numbers m = 1", "query numbers 'n"):
        assert "line 2" in server.refusal("shell", stdin=f"\n{mistake}\ndrop numbers\n")
    assert server.count("numbers") == 1


class Prompt:
    def __init__(self, server, folder):
        server.env |= {"XDG_STATE_HOME": str(folder), "TERM": "xterm"}
        self.process = server.on_terminal("shell", start_new_session=True)
        self.output = self.process.output
        self.output.through(PROMPT)

    def type(self, keys, until=PROMPT):
        os.write(self.output.descriptor, keys.encode())
        return self.output.through(until)


def test_tab_completes_and_history_outlasts_the_shell(server, tmp_path):
    server.fill("orders", "price INTEGER, città TEXT", [{"price": 7, "città": "é"}, {"price": 1}])
    prompt = Prompt(server, tmp_path)
    assert "\r\n1\r\n" in prompt.type("que\t or\t PR\t> 5 AND ci\t= 'é' --cou\t\n")
    prompt.type("exit\n", until="exit")
    assert prompt.process.wait(PATIENCE) == 0
    assert (tmp_path / "tuplegrid").stat().st_mode & 0o077 == 0
    assert "\r\n1\r\n" in Prompt(server, tmp_path).type("\x1b[A\x1b[A\n")


def test_ctrl_c_ends_a_command_and_not_the_shell(server, tmp_path):
    server.fill_numbers(3)
    prompt = Prompt(server, tmp_path)
    prompt.type("watch numbers\n", until="live")
    os.killpg(prompt.process.pid, signal.SIGINT)
    prompt.output.through(PROMPT)
    assert "\r\n3\r\n" in prompt.type("query numbers --count\n")
