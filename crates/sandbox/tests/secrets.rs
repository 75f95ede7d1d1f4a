//! What counts as a secret. The tokens here are made up, and built in pieces for scanners' sake.

use runcode_sandbox::secrets::{is_secret_name, mask};

#[test]
fn names_of_variables() {
    let secret = "GITHUB_TOKEN ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID PGPASSWORD \
        MYSQL_PWD DB_PASS my_secret npm_config__authToken SENTRY_DSN GH_PAT OPENAI_APIKEY \
        GOOGLE_APPLICATION_CREDENTIALS API_KEYS SECRET_KEY_BASE TOKEN2 SLACK_WEBHOOK_URL";
    let plain = "PATH HOME PWD OLDPWD LANG TERM GIT_AUTHOR_NAME KEYMAP TOKENIZERS_PARALLELISM \
        PYTHONPATH VIRTUAL_ENV MONKEY BYPASS_CACHE SSL_CERT_FILE";
    assert_eq!(secret.split(' ').find(|name| !is_secret_name(name)), None);
    assert_eq!(plain.split(' ').find(|name| is_secret_name(name)), None);
}

#[test]
fn secrets_in_text_are_masked() {
    for (text, masked) in [
        ("API_TOKEN=hunter2 make", "API_TOKEN=*** make"),
        ("export DB_PASSWORD='a b'; ls", "export DB_PASSWORD='***'; ls"),
        ("password=hunter", "password=***"),
        ("password = \"a \\\" b\"\nx = 1", "password = \"***\"\nx = 1"),
        ("api_key: str = 'abc'", "api_key: str = '***'"),
        ("const apiKey = \"abc\"", "const apiKey = \"***\""),
        ("os.environ[\"MY_SECRET\"] = 'abc'", "os.environ[\"MY_SECRET\"] = '***'"),
        ("{\"token\": \"abc\", \"n\": 1}", "{\"token\": \"***\", \"n\": 1}"),
        ("login --password abc -v", "login --password *** -v"),
        ("login --api-key=abc", "login --api-key=***"),
        ("set -x GH_TOKEN abc123", "set -x GH_TOKEN ***"),
        ("mysql -u root -phunter2 db", "mysql -u root -p*** db"),
        ("curl -u me:abc example.com", "curl -u *** example.com"),
        ("curl -H 'Authorization: Basic YWJj' x", "curl -H 'Authorization: ***' x"),
        ("curl -H \"X-Api-Key: abc\" x", "curl -H \"X-Api-Key: ***\" x"),
        ("send('Bearer abc.def')", "send('Bearer ***')"),
        ("curl 'x/?access_token=abc&n=1'", "curl 'x/?access_token=***&n=1'"),
        ("API_TOKENS=abc PASSWORD=123 make", "API_TOKENS=*** PASSWORD=*** make"),
        ("curl -su me:abc x", "curl -su *** x"),
        ("curl 'x/?key=abc&sig=def'", "curl 'x/?key=***&sig=***'"),
        ("curl https://hooks.slack.com/services/T0/B0/abc", "curl https://hooks.slack.com/***"),
        ("git clone https://0123456789abcdefghij@host/a", "git clone https://***@host/a"),
        ("npm config set //host/:_authToken abc", "npm config set //host/:_authToken ***"),
        ("zip -P abc a.zip a", "zip -P *** a.zip a"),
        ("let password: String = \"abc\".into();", "let password: String = \"***\".into();"),
        ("var token string = \"abc\"", "var token string = \"***\""),
        ("password = f\"abc\"", "password = f\"***\""),
        ("CREATE USER a WITH PASSWORD 'abc';", "CREATE USER a WITH PASSWORD '***';"),
        ("CREATE USER a IDENTIFIED BY 'abc';", "CREATE USER a IDENTIFIED BY '***';"),
        ("psql postgres://me:a@b@host/db", "psql postgres://me:***@host/db"),
        (concat!("echo ghp", "_0123456789abcdefghij é"), "echo *** é"),
        (concat!("f('sk-ant", "-api03-abcdefgh')"), "f('***')"),
        (concat!("AKIA", "ABCDEFGHIJKLMNOP"), "***"),
        (concat!("-----BEGIN RSA PRIVATE", " KEY-----\nabc\n-----END"), "-----BEGIN***-----END"),
    ] {
        assert_eq!(mask(text).as_deref(), Some(masked));
    }
}

#[test]
fn everyday_text_is_left_alone() {
    for text in [
        "git checkout 0123456789abcdef0123456789abcdef01234567",
        "grep -r password src",
        "cat token.txt secrets.yml",
        "sorted(words, key=len)",
        "for key in keys: print(key)",
        "token = lexer.next()",
        "token = word",
        "tokens = ['a']; token_count = 3; max_tokens=100",
        "password = input()",
        "if token == 'if': pass",
        "if not token:\n    pass",
        "def f(token: str, password=None): pass",
        "API_TOKEN=$(cat file) make",
        "login --token \"$TOKEN\" --password $PASS",
        "curl -H \"Authorization: Bearer $TOKEN\" https://example.com:8080/a@b",
        "echo $API_KEY done",
        "docker login --password-stdin host",
        "mkdir -p a; mysql -p db",
        "git clone ssh://git@example.com/a.git",
        "pip install scikit-learn sk-video task-0123456789abcdefgh",
        "use token::Kind;",
        "MAX_TOKENS = 4096",
        "pat = r'\\d+'; KEY = 3",
        "git commit -m 'auth: add bearer token support'",
        "echo \"PASS: all good\" \"Tests pass: 5\"",
        "python a.py --no-auth input.txt",
        "ffmpeg -pass 1 -i a",
        "password = f'{base}'",
    ] {
        assert_eq!(mask(text), None, "{text}");
    }
}

#[test]
fn long_and_odd_text_hides_no_secret() {
    for piece in
        ["token=", "token='", "token=\"$a", "a://", "cookie:$a ", "-----BEGIN ", "é token é"]
    {
        let masked = mask(&(piece.repeat(4_000) + "\n'\" A_TOKEN=abc1"));
        assert!(masked.is_some_and(|masked| !masked.contains("abc1")), "{piece}");
    }
    assert_eq!(mask(&format!("TOKEN={} ls", "é".repeat(9000))).as_deref(), Some("TOKEN=*** ls"));
}
