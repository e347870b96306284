CREATE SCHEMA turnkeep;
CREATE TABLE turnkeep.agents (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    agent text,
    root text,
    last_turn text,
    host_call text,
    conversation text,
    allowances text,
    leftovers text,
    persons_files text,
    host text,
    prices text,
    outages text,
    has_fallback boolean
);
CREATE TABLE turnkeep.attempts (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    number bigint,
    at double precision,
    passed boolean,
    findings text,
    note text,
    calls bigint,
    event bigint
);
CREATE TABLE turnkeep.changes (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    number bigint,
    before text,
    after text,
    counts text,
    event bigint,
    proved text
);
CREATE TABLE turnkeep.charges (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    at double precision,
    usage text
);
CREATE TABLE turnkeep.checks (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    command_hash text,
    has_failed boolean,
    reports_tests boolean,
    exam text,
    tests text,
    failed_at_start bigint
);
CREATE TABLE turnkeep.debits (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    turns bigint,
    at double precision
);
CREATE TABLE turnkeep.deliveries (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    number bigint,
    at double precision,
    form text,
    progressive boolean,
    delivery text,
    digest text,
    paged boolean,
    size bigint,
    output text
);
CREATE TABLE turnkeep.dependencies (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    first text,
    "then" text
);
CREATE TABLE turnkeep.drafts (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    imported text,
    limits text,
    replaces text,
    yes boolean,
    questions text,
    questions_gate text,
    plan text,
    tests text,
    written boolean
);
CREATE TABLE turnkeep.efforts (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    work text,
    idle bigint,
    failed bigint,
    fruitless bigint,
    free_waits bigint,
    replan_due boolean,
    replanned boolean,
    failures text,
    answers text,
    stalled_before boolean,
    checked_in text
);
CREATE TABLE turnkeep.engagements (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    conversation text,
    agent text,
    root text,
    turn text,
    resume text,
    metered text,
    pushes bigint,
    pushed_at text
);
CREATE TABLE turnkeep.events (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    number bigint,
    at double precision,
    event text,
    text text,
    turn text,
    todo text,
    agent text
);
CREATE TABLE turnkeep.exams (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    globs text,
    seal text,
    checkpoint text,
    unapproved text,
    held_out text,
    running_tests text,
    packs text
);
CREATE TABLE turnkeep.gates (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    id text,
    work text,
    question text,
    opened_at double precision,
    closed_at double precision,
    answer text,
    amendment text
);
CREATE TABLE turnkeep.goals (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    root text,
    machine text,
    home_agent text,
    revision bigint,
    paused boolean,
    clock double precision,
    wall double precision,
    turns bigint,
    events bigint,
    gates bigint,
    notes bigint,
    notes_delivered bigint,
    measurements bigint,
    spent text,
    unmetered text,
    todos text,
    verification text,
    branch text,
    best_turn text,
    setbacks bigint,
    best_measurements text,
    recent_failures text,
    idle_turns bigint,
    planning_turns bigint,
    settings text,
    settings_revision bigint,
    collected_through text,
    exhausted_at_revision bigint,
    outbox text,
    notices text,
    stop text,
    left_out text,
    check_outputs text,
    unseen text,
    counted_at_revision bigint,
    pull_request text,
    hosts text,
    denied text,
    last_review text,
    review_rounds bigint,
    passed_before_work boolean,
    set_aside text
);
CREATE TABLE turnkeep.held_out_runs (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    outcome text,
    finding text
);
CREATE TABLE turnkeep.holds (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    work text,
    since double precision,
    gate text,
    question text,
    until double precision,
    deadline double precision,
    probe text,
    probes bigint
);
CREATE TABLE turnkeep.leases (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    todo text,
    agent text,
    expires_at double precision,
    granted double precision,
    awake double precision,
    milliseconds bigint,
    conversation text,
    written_back boolean,
    notes_before bigint,
    answers text,
    attempts bigint,
    failure text,
    planned boolean,
    improved boolean,
    calls bigint,
    worked boolean,
    report text,
    restarts bigint,
    retries bigint,
    retry_at double precision,
    waiting_since double precision,
    resets_at double precision,
    merging text,
    by_run boolean,
    checkpoint text,
    place text
);
CREATE TABLE turnkeep.measurements (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    outcome text,
    number bigint,
    value double precision,
    at double precision,
    turn text,
    commit text,
    note text
);
CREATE TABLE turnkeep.notes (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    number bigint,
    at double precision,
    by text,
    text text
);
CREATE TABLE turnkeep.open_undo (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    note text,
    files text,
    restore text,
    "left" text,
    to_commit text,
    leftovers text
);
CREATE TABLE turnkeep.outcomes (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    outcome text,
    proved boolean,
    finding text,
    tree text,
    turn text,
    at double precision
);
CREATE TABLE turnkeep.queued_work (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    agent text,
    pack text
);
CREATE TABLE turnkeep.ready_todos (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    rank text,
    todo text
);
CREATE TABLE turnkeep.recipients (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    agent text,
    mode text,
    deliveries bigint,
    documents text,
    baselines text
);
CREATE TABLE turnkeep.reviews (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    revision bigint,
    tree text,
    turn text,
    verdicts text,
    findings text,
    failure text,
    gate text,
    approved boolean
);
CREATE TABLE turnkeep.revisions (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    number bigint,
    at double precision,
    terms text,
    file text,
    file_digest text,
    signature text,
    seal text,
    exam_seal text,
    weakened text
);
CREATE TABLE turnkeep.set_aside_todos (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    rank text,
    todo text
);
CREATE TABLE turnkeep.spend_receipts (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    id text,
    at double precision
);
CREATE TABLE turnkeep.todos (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    id text,
    plan text,
    "position" bigint,
    origin text,
    state text,
    proved boolean,
    set_aside text,
    waiting_on bigint
);
CREATE TABLE turnkeep.total_change (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    pair text,
    counts text,
    pending text,
    whole boolean
);
CREATE TABLE turnkeep.turnkeep_commits (
    mark text NOT NULL,
    made timestamp with time zone NOT NULL
);
CREATE TABLE turnkeep.turnkeep_files (
    goal text NOT NULL COLLATE pg_catalog."C",
    shelf text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    content bytea NOT NULL
);
ALTER TABLE ONLY turnkeep.turnkeep_files ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE turnkeep.turnkeep_format (
    version integer NOT NULL,
    tables text[] NOT NULL
);
CREATE TABLE turnkeep.turns (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    todo text,
    agent text,
    revision bigint,
    reason text,
    replan boolean,
    signature text,
    root text,
    tree text,
    at double precision,
    spared text,
    repository text
);
CREATE TABLE turnkeep.undos (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    at double precision,
    by_hand boolean,
    note text,
    commit text,
    removed text
);
CREATE TABLE turnkeep.usage (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    sources text,
    hosts text
);
CREATE TABLE turnkeep.workers (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    agent text,
    root text,
    remote text,
    parallel_checks bigint
);
CREATE TABLE turnkeep.writeback_receipts (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    id text,
    at double precision
);
CREATE TABLE turnkeep.writebacks (
    goal text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn text,
    todo text,
    asked text,
    result text,
    free boolean,
    at double precision,
    note text,
    failure text,
    tree text,
    commit text,
    summary text,
    event bigint
);
INSERT INTO turnkeep.agents VALUES ('kept', 'worker', 'worker', '/nonexistent/project', 't3-c82844', NULL, NULL, '[]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO turnkeep.attempts VALUES ('kept', '000000000003.000000000001', 't3-c82844', 1, 1800000000, false, '[{"of":"last","status":"failed","summary":"The check of last failed (exit 1).","command":"test -f last.txt","exit":1,"tail":"test -f last.txt: failed","log":null,"value":null}]', 'A note.', 0, 10);
INSERT INTO turnkeep.changes VALUES ('kept', '000000000001.000000000001', 't1-531b52', 1, '8940cb217356902886b8422ff6c73553015ecb7d', '628e1447c8e8dd48a0d798d5535d07c72cb93684', '{"added":1}', 3, '[]');
INSERT INTO turnkeep.charges VALUES ('kept', '000030000000', 1800000000, '{"milliseconds":0,"turns":1}');
INSERT INTO turnkeep.checks VALUES ('kept', 'cffd0b3def924e8e', 'cffd0b3def924e8e', true, false, '8940cb217356902886b8422ff6c73553015ecb7d', '{}', NULL);
INSERT INTO turnkeep.debits VALUES ('kept', '000000000001', 't1-531b52', 1, 1800000000);
INSERT INTO turnkeep.debits VALUES ('kept', '000000000002', 't2-ce83a1', 0, 1800000000);
INSERT INTO turnkeep.dependencies VALUES ('kept', 'first last', 'first', 'last');
INSERT INTO turnkeep.efforts VALUES ('kept', 'asked', 'asked', 0, 0, 0, 1, false, false, '[]', '[]', NULL, NULL);
INSERT INTO turnkeep.events VALUES ('kept', '000000000001', 1, 1800000000, 'revision', 'Revision 1 is approved.', NULL, NULL, NULL);
INSERT INTO turnkeep.events VALUES ('kept', '000000000002', 2, 1800000000, 'turn', 'Started: Settle a turn', 't1-531b52', 'first', 'worker');
INSERT INTO turnkeep.events VALUES ('kept', '000000000003', 3, 1800000000, 'changes', 'The agent changed 1 file: 1 added.', 't1-531b52', 'first', 'worker');
INSERT INTO turnkeep.events VALUES ('kept', '000000000004', 4, 1800000000, 'writeback', 'The turn''s result is done: A note.', 't1-531b52', 'first', 'worker');
INSERT INTO turnkeep.events VALUES ('kept', '000000000005', 5, 1800000000, 'debit', 'One turn debited, 1 so far.', 't1-531b52', 'first', 'worker');
INSERT INTO turnkeep.events VALUES ('kept', '000000000006', 6, 1800000000, 'turn', 'Started: Wait at a gate', 't2-ce83a1', 'asked', 'worker');
INSERT INTO turnkeep.events VALUES ('kept', '000000000007', 7, 1800000000, 'writeback', 'The turn''s result is blocked: A note.', 't2-ce83a1', 'asked', 'worker');
INSERT INTO turnkeep.events VALUES ('kept', '000000000008', 8, 1800000000, 'gate', 'g1 asks: Which way?', 't2-ce83a1', 'asked', NULL);
INSERT INTO turnkeep.events VALUES ('kept', '000000000009', 9, 1800000000, 'debit', 'The turn was free.', 't2-ce83a1', 'asked', 'worker');
INSERT INTO turnkeep.events VALUES ('kept', '000000000010', 10, 1800000000, 'turn', 'Started: Leave a turn open', 't3-c82844', 'last', 'worker');
INSERT INTO turnkeep.events VALUES ('kept', '000000000011', 11, 1800000000, 'attempt_failed', 'Attempt 1 of 3: The check of last failed (exit 1).', 't3-c82844', 'last', 'worker');
INSERT INTO turnkeep.exams VALUES ('kept', 'exam', '[]', NULL, '8940cb217356902886b8422ff6c73553015ecb7d', '{}', '{}', '[]', '{}');
INSERT INTO turnkeep.gates VALUES ('kept', 'g1', 'g1', 'asked', 'Which way?', 1800000000, NULL, NULL, NULL);
INSERT INTO turnkeep.goals VALUES ('kept', 'head', '/nonexistent/project', '', 'worker', 1, false, 1800000000, 1800000000, 3, 11, 1, 0, 0, 0, '{"milliseconds":0,"turns":1}', '{"tokens":1,"micro_usd":1}', '{"open":2,"done":1,"claimed":1}', NULL, NULL, 't1-531b52', 0, '{}', '["3f195506d6e5cbd0"]', 0, 0, '{}', 0, '', 0, NULL, NULL, NULL, NULL, NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO turnkeep.holds VALUES ('kept', 'asked', 'asked', 1800000000, 'g1', 'Which way?', NULL, NULL, NULL, 0);
INSERT INTO turnkeep.leases VALUES ('kept', '000000000003', 't3-c82844', 'last', 'worker', 1800003600, 3600, 0, 0, NULL, false, 0, '[]', 1, '{"of":"last","status":"failed","summary":"The check of last failed (exit 1).","command":"test -f last.txt","exit":1,"tail":"test -f last.txt: failed","log":null,"value":null}', false, false, 0, false, NULL, 0, 0, NULL, NULL, NULL, NULL, false, '628e1447c8e8dd48a0d798d5535d07c72cb93684', NULL);
INSERT INTO turnkeep.ready_todos VALUES ('kept', '09223372036854775808.000000001.asked', '09223372036854775808.000000001.asked', 'asked');
INSERT INTO turnkeep.ready_todos VALUES ('kept', '09223372036854775808.000000002.last', '09223372036854775808.000000002.last', 'last');
INSERT INTO turnkeep.revisions VALUES ('kept', '000000000001', 1, 1800000000, '{"objective":"Outlive the format. 形式","outcomes":[{"id":"whole","check":"test -f last.txt","title":"","requirements":[],"final":false,"metric":null,"held_out":null,"keep":false}],"stop":[],"protect":["exam.txt"],"notify":null,"budget":{"turns":5,"tokens":null,"usd":null,"hours":null,"window":{"hours":1.0,"turns":5,"tokens":null,"usd":null,"working_hours":null},"allowance_percent":null},"turn":{"timeout":3600.0,"check_timeout":7200.0,"attempts":3,"commit":false,"wait_deadline":86400.0,"patience":15,"conversation":"fresh","commit_message":"{summary}","commit_allow":[],"parallel_checks":1},"host":{"name":null,"model":null,"args":[],"prices":null,"command":null,"acp":null,"busy":null,"allow":[]},"proof":{"exam":null,"exam_files":[],"junit":null,"setup":null,"runs":null,"sandbox":false},"fallbacks":[],"review":null,"workers":{"setup":null,"copy":[]}}', 'turnkeep.toml', 'sha256:66c0f0df7b5171018e1f6626cf94bf65763bbb04187aadcee3cda27147ed7468', 'sha256:136a4dae58251e4be1caf15a6cd5ca2e165e39a3109557c59e2ea51b347fcd3a', 'cdecaf35b04ad99ec5bde7355297fd65362523527591b6af553c9f4c3fd75361', NULL, NULL);
INSERT INTO turnkeep.spend_receipts VALUES ('kept', '000000000001', 't1-531b52', 'spend-t1-531b52', 1800000000);
INSERT INTO turnkeep.spend_receipts VALUES ('kept', '000000000002', 't2-ce83a1', 'spend-t2-ce83a1', 1800000000);
INSERT INTO turnkeep.todos VALUES ('kept', 'asked', 'asked', '{"id":"asked","title":"Wait at a gate","outcome":null,"check":null,"after":[],"priority":0,"description":"","acceptance":[],"status":"open","owner":"agent","source":null}', 1, 'file', 'open', false, NULL, 0);
INSERT INTO turnkeep.todos VALUES ('kept', 'first', 'first', '{"id":"first","title":"Settle a turn","outcome":null,"check":null,"after":[],"priority":0,"description":"","acceptance":[],"status":"open","owner":"agent","source":null}', 0, 'file', 'done', false, NULL, 0);
INSERT INTO turnkeep.todos VALUES ('kept', 'last', 'last', '{"id":"last","title":"Leave a turn open","outcome":null,"check":"test -f last.txt","after":["first"],"priority":0,"description":"","acceptance":[],"status":"open","owner":"agent","source":null}', 2, 'file', 'open', false, NULL, 0);
INSERT INTO turnkeep.total_change VALUES ('kept', 'only', '{"before":"8940cb217356902886b8422ff6c73553015ecb7d","after":"628e1447c8e8dd48a0d798d5535d07c72cb93684"}', '{"added":1}', '[]', true);
INSERT INTO turnkeep.turnkeep_commits VALUES ('32b04ffd4ea8c049b088ea0fd59f463a', '2026-12-27 11:25:14.402072+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('9a4c6bc4bf641329b5d3cd9e4e3740a6', '2026-12-27 11:25:14.431264+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('9fd3a169764bb361c6d382598e08c57c', '2026-12-27 11:25:14.455462+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('a45a0a72c7fd697874c29f2c283af843', '2026-12-27 11:25:14.48062+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('90cbc0445402347c10c78ff0f37dde6f', '2026-12-27 11:25:14.487047+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('8f14e320d27f665e3d54e01371857cb3', '2026-12-27 11:25:14.497582+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('ef457d35ae09cc37f6d03bb7f6835317', '2026-12-27 11:25:14.504938+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('58ce8103a4fb4b84f1b26ab5da22c724', '2026-12-27 11:25:14.524745+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('f6ae067688ee7673540f348d9e6ecf72', '2026-12-27 11:25:14.539716+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('b1c9a713531de5c47ecb12f258f646d2', '2026-12-27 11:25:14.549443+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('311d457da030fc580e3ba9fe96490924', '2026-12-27 11:25:14.555752+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('e853a20b42bec7a2971062b527a07b63', '2026-12-27 11:25:14.559436+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('0b7aba4b78b0138fa310f63835e5c9ce', '2026-12-27 11:25:14.575699+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('c27a52c17817b07282b0716dbd7e584f', '2026-12-27 11:25:14.590123+00');
INSERT INTO turnkeep.turnkeep_commits VALUES ('3f3885fdd7becd7b531ba98d79a0c555', '2026-12-27 11:25:14.604118+00');
INSERT INTO turnkeep.turnkeep_files VALUES ('kept', 'seals', 'cdecaf35b04ad99ec5bde7355297fd65362523527591b6af553c9f4c3fd75361', '\x5b312c5b5b225e283f3a2e2b2f293f6578616d5c5c2e747874283f3a2f7c2429222c747275655d5d2c5b5b5d2c22225d2c7b226578616d2e747874223a223130303634342065643736613161393936646566396661303836633963646533326431666539363436373030303532227d2c2264333964633166326634396533383437343864646366636630656263333361393538396637616338353032643030333938623130326664636534306365663538225d');
INSERT INTO turnkeep.turnkeep_files VALUES ('kept', 'captures', 't1-531b52.json', '\x7b226167656e74223a22776f726b6572222c226174223a313830303030303030302e302c22627564676574223a7b22686f757273223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a302e307d2c22746f6b656e73223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a307d2c227475726e73223a7b226c696d6974223a352c227265736572766564223a302c227370656e74223a307d2c22757364223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a302e307d7d2c226465636973696f6e223a2272756e222c22666f726d6174223a312c22676f616c223a226b657074222c22686973746f7279223a7b2262657374223a6e756c6c2c226561726c696572223a5b5d2c227365746261636b73223a302c2273696e6365223a5b5d2c227475726e73223a307d2c226e6f746573223a7b22636f756e74223a302c2264656c697665726564223a302c22726563656e74223a5b5d7d2c22706c616e6e696e67223a7b22616363657074616e6365223a7b2224726566223a222f776f726b2f616363657074616e6365227d2c22617474656d707473223a337d2c22726561736f6e223a225468697320697320746865206265737420726561647920746f646f2e222c227265766973696f6e223a312c22746f646f223a226669727374222c22746f646f73223a7b22616363657074616e6365223a7b2224726566223a222f776f726b2f616363657074616e6365227d2c22646f6e65223a302c226e657874223a5b7b226964223a2261736b6564222c227469746c65223a225761697420617420612067617465227d5d2c226f70656e223a332c22746f74616c223a337d2c227475726e223a2274312d353331623532222c22776f726b223a7b22616363657074616e6365223a7b226661696c75726573223a5b5d2c226f7574636f6d6573223a5b7b22636865636b223a2274657374202d66206c6173742e747874222c226964223a2277686f6c65222c2270726f766564223a66616c73652c22726571756972656d656e7473223a5b5d7d5d2c227265766973696f6e223a312c2273636f7065223a22676f616c222c22736f7572636573223a5b227475726e6b6565702e746f6d6c225d7d2c22616e7377657273223a5b5d2c22696e737472756374696f6e73223a5b5d2c226d6561737572656d656e7473223a7b7d2c226f626a656374697665223a224f75746c6976652074686520666f726d61742e20e5bda2e5bc8f222c2270726f74656374223a5b226578616d2e747874225d2c2273746f70223a5b5d2c22746f646f223a7b226964223a226669727374222c227469746c65223a22536574746c652061207475726e227d7d7d0a');
INSERT INTO turnkeep.turnkeep_files VALUES ('kept', 'captures', 't2-ce83a1.json', '\x7b226167656e74223a22776f726b6572222c226174223a313830303030303030302e302c22627564676574223a7b22686f757273223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a302e307d2c22746f6b656e73223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a302c22756e6d657465726564223a317d2c227475726e73223a7b226c696d6974223a352c227265736572766564223a302c227370656e74223a317d2c22757364223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a302e302c22756e6d657465726564223a317d7d2c226465636973696f6e223a2272756e222c22666f726d6174223a312c22676f616c223a226b657074222c22686973746f7279223a7b2262657374223a7b226e6f7465223a2241206e6f74652e222c22726573756c74223a22646f6e65222c22746f646f223a226669727374222c227475726e223a2274312d353331623532227d2c226561726c696572223a5b5d2c227365746261636b73223a302c2273696e6365223a5b5d2c227475726e73223a317d2c226e6f746573223a7b22636f756e74223a302c2264656c697665726564223a302c22726563656e74223a5b5d7d2c22706c616e6e696e67223a7b22616363657074616e6365223a7b2224726566223a222f776f726b2f616363657074616e6365227d2c22617474656d707473223a337d2c22726561736f6e223a225468697320697320746865206265737420726561647920746f646f2e222c227265766973696f6e223a312c22746f646f223a2261736b6564222c22746f646f73223a7b22616363657074616e6365223a7b2224726566223a222f776f726b2f616363657074616e6365227d2c22646f6e65223a312c226e657874223a5b7b226964223a226c617374222c227469746c65223a224c656176652061207475726e206f70656e227d5d2c226f70656e223a322c22746f74616c223a337d2c227475726e223a2274322d636538336131222c22776f726b223a7b22616363657074616e6365223a7b226661696c75726573223a5b5d2c226f7574636f6d6573223a5b7b22636865636b223a2274657374202d66206c6173742e747874222c226964223a2277686f6c65222c2270726f766564223a66616c73652c22726571756972656d656e7473223a5b5d7d5d2c227265766973696f6e223a312c2273636f7065223a22676f616c222c22736f7572636573223a5b227475726e6b6565702e746f6d6c225d7d2c22616e7377657273223a5b5d2c22696e737472756374696f6e73223a5b5d2c226d6561737572656d656e7473223a7b7d2c226f626a656374697665223a224f75746c6976652074686520666f726d61742e20e5bda2e5bc8f222c2270726f74656374223a5b226578616d2e747874225d2c2273746f70223a5b5d2c22746f646f223a7b226964223a2261736b6564222c227469746c65223a225761697420617420612067617465227d7d7d0a');
INSERT INTO turnkeep.turnkeep_files VALUES ('kept', 'captures', 't3-c82844.json', '\x7b226167656e74223a22776f726b6572222c226174223a313830303030303030302e302c22627564676574223a7b22686f757273223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a302e307d2c22746f6b656e73223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a302c22756e6d657465726564223a317d2c227475726e73223a7b226c696d6974223a352c227265736572766564223a302c227370656e74223a317d2c22757364223a7b226c696d6974223a6e756c6c2c227265736572766564223a302c227370656e74223a302e302c22756e6d657465726564223a317d7d2c226465636973696f6e223a2272756e222c22666f726d6174223a312c22676f616c223a226b657074222c22686973746f7279223a7b2262657374223a7b226e6f7465223a2241206e6f74652e222c22726573756c74223a22646f6e65222c22746f646f223a226669727374222c227475726e223a2274312d353331623532227d2c226561726c696572223a5b5d2c227365746261636b73223a302c2273696e6365223a5b7b226e6f7465223a2241206e6f74652e222c22726573756c74223a22626c6f636b6564222c22746f646f223a2261736b6564222c227475726e223a2274322d636538336131227d5d2c227475726e73223a327d2c226e6f746573223a7b22636f756e74223a302c2264656c697665726564223a302c22726563656e74223a5b5d7d2c22706c616e6e696e67223a7b22616363657074616e6365223a7b2224726566223a222f776f726b2f616363657074616e6365227d2c22617474656d707473223a337d2c22726561736f6e223a225468697320697320746865206265737420726561647920746f646f2e222c227265766973696f6e223a312c22746f646f223a226c617374222c22746f646f73223a7b22616363657074616e6365223a7b2224726566223a222f776f726b2f616363657074616e6365227d2c22646f6e65223a312c226e657874223a5b7b226964223a2261736b6564222c227469746c65223a225761697420617420612067617465227d5d2c226f70656e223a322c22746f74616c223a337d2c227475726e223a2274332d633832383434222c22776f726b223a7b22616363657074616e6365223a7b226661696c75726573223a5b5d2c226f7574636f6d6573223a5b7b22636865636b223a2274657374202d66206c6173742e747874222c226964223a2277686f6c65222c2270726f766564223a66616c73652c22726571756972656d656e7473223a5b5d7d5d2c227265766973696f6e223a312c2273636f7065223a22676f616c222c22736f7572636573223a5b227475726e6b6565702e746f6d6c225d7d2c22616e7377657273223a5b5d2c22696e737472756374696f6e73223a5b5d2c226d6561737572656d656e7473223a7b7d2c226f626a656374697665223a224f75746c6976652074686520666f726d61742e20e5bda2e5bc8f222c2270726f74656374223a5b226578616d2e747874225d2c2273746f70223a5b5d2c22746f646f223a7b22636865636b223a2274657374202d66206c6173742e747874222c226964223a226c617374222c227469746c65223a224c656176652061207475726e206f70656e227d7d7d0a');
INSERT INTO turnkeep.turnkeep_format VALUES (2, '{goals,events,revisions,drafts,outcomes,measurements,exams,checks,held_out_runs,reviews,notes,todos,dependencies,ready_todos,set_aside_todos,holds,gates,efforts,usage,charges,engagements,workers,agents,leases,queued_work,turns,attempts,writebacks,writeback_receipts,debits,spend_receipts,changes,total_change,undos,open_undo,deliveries,recipients}');
INSERT INTO turnkeep.turns VALUES ('kept', '000000000001', 't1-531b52', 'first', 'worker', 1, 'This is the best ready todo.', false, 'sha256:95d515058b512741c845577b6242fc33f672521180789ba9f4923914055ae47e', '/nonexistent/project', 'sha256:f0ceb6f25e49dbbbea9f4db06d9ec8ff8073eecba9e2a5f1546ac1a9b7265c4c', 1800000000, '[]', NULL);
INSERT INTO turnkeep.turns VALUES ('kept', '000000000002', 't2-ce83a1', 'asked', 'worker', 1, 'This is the best ready todo.', false, 'sha256:b03181b2b96c688ae1ec70fbf09d187b358d218a84423007429dd6f758387f90', '/nonexistent/project', 'sha256:36d86b551b2fb6df34ad383ad42c54a0b9c8b1b2ba82d8234eddfa2fc090efe6', 1800000000, '[]', NULL);
INSERT INTO turnkeep.turns VALUES ('kept', '000000000003', 't3-c82844', 'last', 'worker', 1, 'This is the best ready todo.', false, 'sha256:b88687005fd39a40de8b5de0eb653b9b7ab438df3a10932e18100bcdbb9edd52', '/nonexistent/project', 'sha256:36d86b551b2fb6df34ad383ad42c54a0b9c8b1b2ba82d8234eddfa2fc090efe6', 1800000000, '[]', NULL);
INSERT INTO turnkeep.usage VALUES ('kept', '000000000001', 't1-531b52', '{"clock":{"milliseconds":0}}', NULL);
INSERT INTO turnkeep.usage VALUES ('kept', '000000000002', 't2-ce83a1', '{"clock":{"milliseconds":0}}', NULL);
INSERT INTO turnkeep.usage VALUES ('kept', '000000000003', 't3-c82844', '{"clock":{"milliseconds":0}}', NULL);
INSERT INTO turnkeep.writeback_receipts VALUES ('kept', '000000000001', 't1-531b52', 'writeback-t1-531b52', 1800000000);
INSERT INTO turnkeep.writeback_receipts VALUES ('kept', '000000000002', 't2-ce83a1', 'writeback-t2-ce83a1', 1800000000);
INSERT INTO turnkeep.writebacks VALUES ('kept', '000000000001', 't1-531b52', 'first', 'done', 'done', false, 1800000000, 'A note.', NULL, 'sha256:36d86b551b2fb6df34ad383ad42c54a0b9c8b1b2ba82d8234eddfa2fc090efe6', NULL, NULL, 4);
INSERT INTO turnkeep.writebacks VALUES ('kept', '000000000002', 't2-ce83a1', 'asked', 'blocked', 'blocked', true, 1800000000, 'A note.', NULL, 'sha256:36d86b551b2fb6df34ad383ad42c54a0b9c8b1b2ba82d8234eddfa2fc090efe6', NULL, NULL, 7);
ALTER TABLE ONLY turnkeep.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.charges
    ADD CONSTRAINT charges_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.checks
    ADD CONSTRAINT checks_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.debits
    ADD CONSTRAINT debits_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.dependencies
    ADD CONSTRAINT dependencies_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.drafts
    ADD CONSTRAINT drafts_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.efforts
    ADD CONSTRAINT efforts_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.engagements
    ADD CONSTRAINT engagements_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.exams
    ADD CONSTRAINT exams_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.gates
    ADD CONSTRAINT gates_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.goals
    ADD CONSTRAINT goals_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.held_out_runs
    ADD CONSTRAINT held_out_runs_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.measurements
    ADD CONSTRAINT measurements_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.open_undo
    ADD CONSTRAINT open_undo_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.queued_work
    ADD CONSTRAINT queued_work_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.ready_todos
    ADD CONSTRAINT ready_todos_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.recipients
    ADD CONSTRAINT recipients_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.set_aside_todos
    ADD CONSTRAINT set_aside_todos_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.spend_receipts
    ADD CONSTRAINT spend_receipts_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.todos
    ADD CONSTRAINT todos_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.total_change
    ADD CONSTRAINT total_change_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.turnkeep_commits
    ADD CONSTRAINT turnkeep_commits_pkey PRIMARY KEY (mark);
ALTER TABLE ONLY turnkeep.turnkeep_files
    ADD CONSTRAINT turnkeep_files_pkey PRIMARY KEY (goal, shelf, name);
ALTER TABLE ONLY turnkeep.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.undos
    ADD CONSTRAINT undos_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.writeback_receipts
    ADD CONSTRAINT writeback_receipts_pkey PRIMARY KEY (goal, key);
ALTER TABLE ONLY turnkeep.writebacks
    ADD CONSTRAINT writebacks_pkey PRIMARY KEY (goal, key);
CREATE INDEX turnkeep_commits_made_idx ON turnkeep.turnkeep_commits USING btree (made);
