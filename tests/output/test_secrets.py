"""No file that is made for sharing holds a secret of the command line."""

import shlex

import pytest

from rocprofpy._secrets import masked

HF = "hf_" + "aB3" * 11


@pytest.mark.parametrize(
    ("typed", "shared"),
    [
        ("./steps launch:1 --hf-token=hf_EXAMPLE", "./steps launch:1 --hf-token=***"),
        ("serve --api-key s3cret --port 80", "serve --api-key *** --port 80"),
        ("serve --api-key one 0123456789abcdef0123 model", "serve --api-key *** *** model"),
        ("app -password -1234x --dbPasswd 1234", "app -password *** --dbPasswd ***"),
        ("app '--client_secret=a b&c'", "app --client_secret=***"),
        (
            "env HF_TOKEN=x PGPASSWORD=y AWS_SECRET_ACCESS_KEY=z app",
            "env HF_TOKEN=*** PGPASSWORD=*** AWS_SECRET_ACCESS_KEY=*** app",
        ),
        ("train.py +wandb.api_key=abc lr=1", "train.py +wandb.api_key=*** lr=1"),
        ("srun --export=ALL,WANDB_API_KEY=abc app", "srun --export=ALL,WANDB_API_KEY=*** app"),
        ("docker run --env=GITHUB_TOKEN_2=abc", "docker run --env=GITHUB_TOKEN_2=***"),
        ("sh -c 'TOKEN=abc ./app --key \"a b\" -n 3; echo'", "sh -c 'TOKEN=*** ./app --key *** -n 3; echo'"),
        ("""python -c 'login(token="abc")'""", "python -c 'login(token=***'"),
        (
            """app --config '{"n": 1, "apiKey": "abc", "m": 2}'""",
            """app --config '{"n": 1, "apiKey": *** "m": 2}'""",
        ),
        (
            "app https://me:pa@ss@host/x?a=1&access_token=abc",
            "app https://me:***@host/x?a=1&access_token=***",
        ),
        ("curl -H 'Authorization: Bearer abc' -u me:pw", "curl -H 'Authorization: ***' -u me:***"),
        ("app --wandbkey abc https://t0ken@host/repo", "app --wandbkey *** https://***@host/repo"),
        (f"app {HF} -t {HF}", "app *** -t ***"),
    ],
)
def test_secrets_are_masked(typed, shared):
    assert masked(shlex.split(typed)) == shlex.split(shared)
    assert masked(shlex.split(shared)) == shlex.split(shared)


@pytest.mark.parametrize(
    "typed",
    [
        "bench --max-tokens 512 --max_new_tokens=4k --tokens 128,256",
        "bench --tokenizer gpt2 --num_key_value_heads 8",
        "app --use-auth-token --model llama --key-file id.pem --key-type int64 --keyframe a --pass 2",
        "sh -c './monkey --max-tokens 64 --passes many > hf_output.txt' --author me",
        """app '{"max_tokens": 5, "n": 2}' http://host:80/a@b task-0123456789012345678901234""",
    ],
)
def test_ordinary_words_stay(typed):
    assert masked(shlex.split(typed)) == shlex.split(typed)
