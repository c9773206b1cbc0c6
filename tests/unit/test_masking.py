import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.masking import MASK, mask, mask_file

# Put together here, so that no scanner finds a token in this file.
RANDOM = "Zq7" + "x9Kd" * 10
PEM = "-----BEGIN RSA PRIVATE" + f" KEY-----\n{RANDOM}\n{RANDOM}\n"
SECRETS = [
    *(f"see {prefix}{RANDOM} here" for prefix in ("ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "AIza")),
    *(f"{prefix}{RANDOM}" for prefix in ("xoxb-12-", "hf_", "npm_", "sk_live_", "\x1b[31msk-", "a\\nsk-")),
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    PEM + "-----END RSA PRIVATE KEY-----",
    PEM,
    PEM.replace("\n", "\\n"),
    f"Authorization: Bearer {RANDOM}",
    f'{{"authorization": "Basic {RANDOM}=="}}',
    f"Authorization: {RANDOM}",
    f"postgres://app:p@{RANDOM}@db.example/shop",
    f"https://{RANDOM}@git.example/shop.git",
    f"https://hooks.slack.com/services/T0/B0/{RANDOM}",
    f"https://discord.com/api/webhooks/1/{RANDOM}",
    f"https://api.telegram.org/bot123456789:AA{RANDOM}/sendMessage",
    f"tgram://{RANDOM}/42",
    f"https://files.example/a?sig={RANDOM}&x=1",
    f"STRIPE_KEY={RANDOM}",
    f"İİ PASSWORD=$q{RANDOM}",
    f"Cookie: session={RANDOM}; other={RANDOM}",
    f"export API_KEY={RANDOM}",
    f"DB_PASSWORD=a(b);{RANDOM}",
    f'{{"client_secret": "two words {RANDOM}"}}',
    f'{{\\"apiKey\\": \\"{RANDOM}\\"}}',
    f"password: {RANDOM}",
    f"token = '{RANDOM}'",
    f"login --password {RANDOM}",
    f"secret: password={RANDOM}",
    f"token={RANDOM * 20}",
]
ORDINARY = [
    "commit 7be01d44aa7be01d44aa7be01d44aa7be01d44aa on forge/tasks/task-make-the-risk-report-faster-again",
    "forge/tasks/sk-learn-compatibility-for-the-model",
    'SORT_KEY=name first_pass=3 primary_key=True cache_key = "users" password: string',
    "src/auth/token.py:12: error; secret.py:3",
    "def login(password: str, token: Token | None = None) -> None:",
    "password = request.form['password']",
    "connect(password=password, token=token, api_key=key)",
    "self.token = tokens[0]; secret = load_secret(); password = new_password",
    'if token == "identifier": token = "number"',
    'password = input("Password: ") + suffix("x")',
    "max_tokens=4096 PASSWORD_FILE=/run/secrets/db PWD=/home/me OLDPWD=/tmp tests_passed=41",
    'API_KEY=$API_KEY TOKEN="${TOKEN}" password=<yours> SECRET=',
    'headers = {"Authorization": f"Bearer {token}"}',
    "ssh://git@git.example:22/shop.git http://localhost:8000/@me",
    "A key starts with -----BEGIN PRIVATE KEY----- and then goes on.",
    "Use bearer authentication-headers, and the --token option.",
    "Unexpected token: expression. La contraseña caducó. 비밀번호를 바꾸세요",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_masked_once(text):
    masked = mask(text)
    assert MASK in masked and "x9Kd" not in masked
    assert mask(masked) == masked


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_what_surrounds_a_secret_stays():
    assert (
        mask("a password=swordfish b https://me:pw@host/x") == f"a password={MASK} b https://me:{MASK}@host/x"
    )
    assert mask("password: swordfish\nport: 5432") == f"password: {MASK}\nport: 5432"
    assert mask(f"{PEM}\n3 tests failed") == f"{MASK}\n\n3 tests failed"


def test_values_of_secret_variables_are_masked_wherever_they_appear(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "plum-cake-77")
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    monkeypatch.setenv("SHOP_COLOUR", "deep-blue-12")
    assert mask("xplum-cake-77 postgres deep-blue-12") == f"x{MASK} postgres deep-blue-12"


@given(st.lists(st.sampled_from([*SECRETS, *ORDINARY, MASK, *" \n\"'=:@\\", "token=", "://"]), max_size=6))
def test_masking_twice_changes_nothing(pieces):
    once = mask("".join(pieces))
    assert mask(once) == once


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece",
    ["token=", 'token="', "://a:", "eyJ", "sk-", "-----BEGIN PRIVATE KEY-----", "bearer ", "1:AA", " "],
)
def test_a_repeated_opening_does_not_stall(piece):
    # At this size a quadratic pattern would run into the suite's time-out.
    assert mask(piece * (1_000_000 // len(piece)) + f"\n ghp_{RANDOM}").endswith(MASK)


def test_a_log_is_masked_in_place_with_its_other_bytes_and_mode(tmp_path):
    log = tmp_path / "check.log"
    log.write_bytes(b"\xff\x00\r\nTOKEN=abc123\r\n")
    log.chmod(0o600)
    assert mask_file(log)
    assert log.read_bytes() == b"\xff\x00\r\nTOKEN=[masked]\r\n"
    assert log.stat().st_mode & 0o777 == 0o600
    assert not mask_file(log) and not mask_file(tmp_path / "absent.log")
