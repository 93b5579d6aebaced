"""Secrets here are put together from pieces, so that no scanner takes this file for a leak."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.redaction import redact, redact_conversation


def noise(length):
    return ("q7Rt2Zk9Lm4Xv8Bn3Wc6" * 10)[:length]


BEGIN = "-----BEGIN RSA " + "PRIVATE KEY-----"
END = "-----END RSA " + "PRIVATE KEY-----"
TOKENS = [
    ("anthropic-key", "sk-" + "ant-api03-" + noise(40)),
    ("openai-key", "sk-" + noise(48)),
    ("openai-key", "sk-" + "proj-" + noise(20) + "_" + noise(20)),
    *[("github-token", f"gh{letter}_" + noise(36)) for letter in "pousr"],
    ("github-token", "github_" + "pat_" + noise(22) + "_" + noise(59)),
    ("gitlab-token", "glpat" + "-" + noise(20)),
    ("aws-access-key", "AKIA" + noise(16).upper()),
    ("google-key", "AIza" + noise(35)),
    ("stripe-key", "sk_" + "live_" + noise(24)),
    ("webhook-secret", "whsec" + "_" + noise(32)),
    *[("slack-token", f"xox{letter}-" + "1234567890-" + noise(24)) for letter in "bpas"],
    ("discord-token", "M" + noise(23) + "." + noise(6) + "." + noise(27)),
    ("jwt", "eyJ" + noise(17) + ".eyJ" + noise(30) + "." + noise(43)),
    ("npm-token", "npm_" + noise(36)),
    ("pypi-token", "pypi-" + "AgE" + noise(60)),
    ("huggingface-token", "hf_" + noise(34)),
    ("sendgrid-key", "SG." + noise(22) + "." + noise(43)),
    ("digitalocean-token", "dop_" + "v1_" + "3f" * 32),
    ("shopify-token", "shpat" + "_" + "3f" * 16),
    ("docker-token", "dckr_" + "pat_" + noise(27)),
    ("vault-token", "hvs." + noise(30)),
    ("linear-key", "lin_" + "api_" + noise(40)),
    ("groq-key", "gsk_" + noise(52)),
    ("xai-key", "xai-" + noise(80)),
    ("age-key", "AGE-SECRET-" + "KEY-1" + noise(58).upper()),
    ("private-key", f"{BEGIN}\n{noise(64)}\n{noise(9)}=\n{END}"),
    ("private-key", f"{BEGIN}\\n{noise(64)}\\n{END}"),
    ("private-key", f"{BEGIN}\nabc\n{END}"),
    ("private-key", f"{BEGIN}\n{noise(64)}\n{noise(30)}"),
    ("private-key", f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,3F\n\n{noise(64)}"),
]
IN_CONTEXT = [
    ("private-key", "{}\n\nThe rest stays.", f"{BEGIN}\n{noise(64)}\n{noise(7)}"),
    ("slack-webhook", "https://hooks.slack.com/services/{}", "T0000/B0000/" + noise(24)),
    ("discord-webhook", "https://discord.com/api/webhooks/{}", "1234567890/" + noise(60)),
    ("url-password", "https://ann:{}@example.com/a@b", "hunter2"),
    ("url-password", "postgres://app:{}@db:5432/shop", "p@ss:w0rd"),
    ("url-password", "mongodb+srv://app:{}@db/shop", "ab/cd+ef"),
    ("url-password", "redis://:{}@cache", "swordfish"),
    ("bearer-token", "Authorization: Bearer {}", "abcdefgh"),
    ("bearer-token", "send bearer {}.", noise(30)),
    ("basic-auth", "Authorization: Basic {}", "YW5uOmh1" + "bnRlcjI="),
    ("aws-secret-key", "aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
    ("password", "password={}", "swordfish"),
    ("password", "password = {}", "hunter2"),
    ("password", "db:\n  password: {}\n  user: ann", "swordfish"),
    ("password", "Password: {} for staging", "hunter2!"),
    ("password", "**Password:** {}", "hunter2"),
    ("password", "export DB_PASSWORD={}", "correct_horse"),
    ("password", "DB_PASS={}", "hunter2"),
    ("password", '{{"password": "{}", "user": "ann"}}', "two words"),
    ("password", '{{\\"password\\": \\"{}\\"}}', "hunter2"),
    ("password", "connect(password='{}')", "swordfish"),
    ("password", 'password: str = "{}"', "swordfish"),
    ("password", "Server=db;Pwd={};Database=shop", "hunter2"),
    ("password", "jdbc:mysql://db/shop?password={}&ssl=true", "hunter2"),
    ("password", "The staging password is {}.", "hunter2"),
    ("password", "mysql --password {} shop", "hunter2"),
    ("secret", "API_KEY={}", noise(20)),
    ("secret", 'client_secret: "{}"', noise(12)),
    ("secret", "https://example.com/?access_token={}&page=2", noise(24)),
]
ORDINARY = [
    "password = get_password()",
    "password = os.environ['DB_PASSWORD']",
    "connect(user=user, password=password)",
    "password = args.password",
    "password = new_value",
    "def log_in(password: str, token: Optional[str] = None):",
    "if password == other: pass",
    "password: must be twelve characters",
    "The password is stored in the vault. The password is sha256-hashed.",
    'input("Password: ") + str("x")',
    "password: ${DB_PASSWORD}",
    "password=$DB_PASSWORD",
    "password: <your password>",
    'password = "********"',
    "password: {{ vault.db }}",
    "ann ALL=NOPASSWD: /usr/bin/make",
    "PWD=/home/ann/src",
    "Bearer tokens expire; use Bearer authentication or Basic authentication",
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer YOUR_ACCESS_TOKEN",
    "task-list-for-the-2026-release-4b and sk-learn-style-estimators-in-python",
    "sk-" + "x" * 40,
    "commit 9f2c1e7a4b8d3f6c0a5e9d2b7c4f1a8e3d6b0c59",
    "postgres://localhost:5432/shop and ssh://git@example.com:22/a.git",
    "http://localhost:3000/@ann/post",
    "postgres://user:password@host/db and postgres://app:${PASS}@db/shop",
    "max_tokens: 4096, token = lexer.next_token(), secret: my-tls-cert",
    f"Keys start with {BEGIN} and end with {END}.",
    "-----BEGIN PUBLIC KEY-----\n" + noise(64),
]


@pytest.mark.parametrize(("kind", "secret"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("around", ["{}", "use {}, then deploy", 'KEY="{}"', "a\\n{}", "密钥{}。"])
def test_a_token_is_redacted_wherever_it_stands(kind, secret, around):
    assert redact(around.format(secret)) == (around.format(f"[REDACTED:{kind}]"), (kind,))


@pytest.mark.parametrize(("kind", "around", "secret"), IN_CONTEXT)
def test_a_value_is_redacted_by_its_context(kind, around, secret):
    assert redact(around.format(secret)) == (around.format(f"[REDACTED:{kind}]"), (kind,))


@pytest.mark.parametrize("text", ORDINARY)
def test_prose_code_and_placeholders_stay(text):
    assert redact(text) == (text, ())


def test_each_kind_is_reported_once():
    token = "ghp_" + noise(36)
    text, kinds = redact(f"https://ann:{token}@example.com {token} password=" + "hunter2")
    assert kinds == ("github-token", "password")
    assert text.count("[REDACTED:github-token]") == 2


PIECES = [
    *(secret for _, secret in TOKENS),
    *(around.format(secret) for _, around, secret in IN_CONTEXT),
    *["password=", "token: ", "://", "Bearer ", BEGIN, END, "[REDACTED:jwt]", *" \n\"':@=.-a1"],
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join))
def test_redacting_twice_is_redacting_once(text):
    once, kinds = redact(text)
    assert redact(once) == (once, ())
    assert bool(kinds) == (once != text)


@pytest.mark.parametrize(
    "form",
    [
        *("mysql -u root -p{} shop", "docker login -u bob -p {}", "curl -u admin:{} localhost"),
        *('<add key="DbPassword" value="{}"/>', "- name: DB_PASSWORD\n  value: {}"),
        *("CREATE USER a IDENTIFIED BY '{}';", "| password | {} |", "<password>{}</password>"),
        *("The password for staging is {}", 'dbPass: "{}"', 'password = b"{}"', "pass: {}"),
        *('var password string = "{}"', 'os.environ.get("DB_PASSWORD", "{}")'),
        *("DB_PASSWORD=${{DB_PASSWORD:-{}}}", 'password\xa0= "{}"', "DB_PASSWORD=aB3.#{}"),
        *("DB_PASSWORD=Ab(x!{}", "DB_PASSWORD=aB3)!{}", "Authorization: Token {}", "--token {}"),
        *("RAILS_MASTER_KEY={}", "OPENAI_KEY={}", "GITHUB_TOKEN_CI={}", "https://{}@host/a.git"),
    ],
)
def test_everyday_forms_lose_the_whole_value(form):
    assert noise(5) not in redact(form.format(noise(24)))[0]


@pytest.mark.parametrize(
    "text",
    [
        *("$password: String!", "const password = form.values.password2;", "NUM_PASS=120"),
        *("token = oauth2ClientCredentialsV2", "private_key: Ed25519PrivateKey", "mysql -p shop"),
        *("login(password=hashed)", "password = config?.db?.password", "Wrong password: 401"),
        *('{"confirm_password": "Confirm password"}', "username, password = credentials"),
        *("next_page_token=" + noise(24), "sk-104211-add-login-page", "--- PASS: TestA1B2 (0s)"),
        "docker://alpine:3.19@sha256:" + "3f" * 32,
    ],
)
def test_code_stays_as_typed(text):
    assert redact(text) == (text, ())


def test_keys_that_differ_only_in_their_secrets_stay_apart(sync):
    topics = ["sk-" + noise(30) + end for end in "ABA"]
    ids = [sync.remember(f"Note {n}", topic=topic).id for n, topic in enumerate(topics)]
    assert ids[0] == ids[2] != ids[1] and noise(8) not in sync.read(ids[0]).topic


@pytest.mark.parametrize(
    "form",
    [
        *("Passwort: {}", "密码\uff1a{}", "Пароль от базы {}", "curl -b 'session={}' shop.test"),
        *("app:{}@tcp(db:3306)/shop", "\x1b[32mAPI_TOKEN\x1b[0m={}", "api_key:\n  {}"),
        *("use {} as the admin password", "the API key, which Ann rotated, is {}"),
        *('.setApiKey("{}")', "| staging | token | {} |", "db:5432:shop:app:{}", "vault login {}"),
        *("echo 'root:{}' | sudo chpasswd", "recovery code: {}", 'ConvertTo-SecureString "{}"'),
    ],
)
def test_a_generated_value_goes_whatever_joins_it_to_its_label(form):
    assert noise(5) not in redact(form.format(noise(24)))[0]


@pytest.mark.parametrize(
    "text",
    [
        *("the token bug was fixed in 9fceb02d0ae5", "password policy: tn_5f0c2a9be1d34c77"),
        *("token endpoint request id " + noise(24), "public key: " + noise(40), noise(32)),
        *("password: bcrypt", "password: min 12 chars", "password: CharField", "password: &str"),
        *("{password: chosen_word}", "mailto:ann99@example.com", "\x1b[32mpassed\x1b[0m in 2s"),
        *("Hide text with `<private>` tags", "<Private>False</Private>", "paste <private key>"),
        *("password: required|string|min:8", "password: string|null", "exit code " + noise(12)),
    ],
)
def test_a_public_label_or_a_description_stays(text):
    assert redact(text) == (text, ())


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b <private>c</private> d</private> e", "a # e"),
        ("a <private>b <private>c</private> d", "a #"),
        ('a <PRIVATE why="pay">b</private > c <private>d</private>', "a # c #"),
    ],
)
def test_private_passages_nest_and_need_no_end(text, kept):
    assert redact(text) == (kept.replace("#", "[REDACTED:private]"), ("private",))


@pytest.mark.parametrize(
    "said",
    [
        *("Log in, password: amber_walrus", "the password is walrus, so log in", "pw=walrus"),
        *("use password walrus_7 for staging", "password: walrus and then deploy"),
        *("creds: admin / walrus", "The password for the staging box is amber.walrus"),
    ],
)
def test_a_conversation_loses_a_password_of_plain_words(said):
    assert "walrus" not in redact_conversation(said)


@pytest.mark.parametrize("said", ["Fix the password reset page", "the password is not checked"])
def test_a_conversation_about_passwords_stays(said):
    assert redact_conversation(said) == said
