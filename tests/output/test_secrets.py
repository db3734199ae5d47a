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
        "mpiexec -genv HF_TOKEN S3CRET app",
        "train.py --opts MODEL.HF_TOKEN S3CRET",
        "wandb login 0123456789abcdefS3CRET",
        "sh -c 'wandb login 0123456789abcdefS3CRET && python train.py'",
        "sh -c 'sshpass -p S3CRET scp a b'",
        "sh -c 'app --token=$(echo S3CRET)'",
        "sh -c 'app --api-key one 0123456789abcdefS3CRET'",
        "/usr/bin/sshpass -p S3CRET app",
        "mysql -pS3CRET",
        """python -c 'os.environ["HF_TOKEN"] = "S3CRET"'""",
        """python -c 'os.environ.setdefault("HF_TOKEN", "S3CRET")'""",
        """app '{"api_keys": ["one", "S3CRET"]}' '["--token", "S3CRET"]' --args=--token,S3CRET""",
        "app postgres://me:a/S3CRET@host/db --proxy me:S3CRET@host:80",
        "curl -ume:S3CRET --proxy-user me:S3CRET -H 'Cookie: a=1; session=S3CRET'",
        "app https://host/x?X-Amz-Signature=S3CRET https://hooks.slack.com/services/T0/B0/S3CRET",
        "app --cert '-----BEGIN RSA PRIVATE KEY-----\nS3CRET' '<password>S3CRET</password>'",
        "env MYSECRETVALUE=S3CRET APIKEYPROD=S3CRET app --pswd S3CRET --passwordhash S3CRET",
    ],
)
def test_other_spellings_are_masked(typed):
    shared = masked(shlex.split(typed))
    assert "S3CRET" not in " ".join(shared)
    assert shared[0] == typed.split()[0]


@pytest.mark.parametrize(
    "typed",
    [
        "bench --max-tokens 512 --max_new_tokens=4k --tokens 128,256",
        "mpirun -x HF_TOKEN ./app -p 4 image:tag@sha256:0123 git@host:repo",
        "bench --tokenizer gpt2 --num_key_value_heads 8",
        "app --use-auth-token --model llama --key-file id.pem --key-type int64 --keyframe a --pass 2",
        "sh -c './monkey --max-tokens 64 --passes many > hf_output.txt' --author me",
        """app '{"max_tokens": 5, "n": 2}' http://host:80/a@b task-0123456789012345678901234""",
    ],
)
def test_ordinary_words_stay(typed):
    assert masked(shlex.split(typed)) == shlex.split(typed)
