"""Small databases with the columns that claude-mem has now, and had once."""

import sqlite3

START = 1_770_984_000
NEW = f"""
CREATE TABLE sdk_sessions (id INTEGER PRIMARY KEY, content_session_id, memory_session_id, project, platform_source,
    user_prompt, started_at_epoch);
INSERT INTO sdk_sessions VALUES (1, 'abc', 'm1', 'shop/worktree', 'codex', 'Pick a queue', {START}000),
    (2, 'manual-content-shop', 'manual-shop', 'shop', 'claude', NULL, {START}000);
CREATE TABLE user_prompts (session_db_id, prompt_number, prompt_text, created_at_epoch);
INSERT INTO user_prompts VALUES (1, 1, 'Pick a queue', {START + 1}000), (1, 2, 'Thanks', {START + 9}000);
CREATE TABLE observations (memory_session_id, type, title, narrative, facts, files_modified, prompt_number);
INSERT INTO observations VALUES
    ('m1', 'decision', 'Use SQS', 'It is already paid for.', '["No ordering needed"]', '/code/shop/queue.py', 1),
    ('manual-shop', 'discovery', 'Freeze', 'No releases in December.', '[]', NULL, NULL);
CREATE TABLE session_summaries (memory_session_id, next_steps, prompt_number);
INSERT INTO session_summaries VALUES ('m1', 'Add a DLQ', 1);
CREATE TABLE tool_uses (session_db_id, tool_name, tool_input, tool_response, cwd, prompt_number);
INSERT INTO tool_uses VALUES (1, 'Bash', '{{"command": "make"}}', 'raw output', '/code/shop', 1),
    (1, 'Edit', '{{"file_path": "cut sho', NULL, '/code/shop', 1);
"""
OLD = """
CREATE TABLE sdk_sessions (id INTEGER PRIMARY KEY, claude_session_id, sdk_session_id, project, user_prompt, started_at);
INSERT INTO sdk_sessions VALUES (1, 'old', 'm1', 'blog', 'Fix the feed', '2026-02-13T12:00:00.000Z');
CREATE TABLE observations (sdk_session_id, project, text, type);
INSERT INTO observations VALUES ('m1', 'blog', 'The feed had no dates.', 'bugfix');
"""


def build(path, script):
    """Returns the open connection; until it is closed, the rows are in the write-ahead log alone."""
    database = sqlite3.connect(path)
    database.executescript("PRAGMA journal_mode = WAL;" + script)
    return database
