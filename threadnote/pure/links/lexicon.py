"""The word lists and tool names that are used to parse notes into claims."""

from threadnote.pure.search.english import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


NEGATIONS = _words("not never no cannot without nor none nobody nothing neither")
COPULAS = _words("is are am be been being was were : = must should shall will can may")
PREPOSITIONS = _words("in on at to from with by via through over under into as of for per inside")
# What follows one of these says when a claim applies.
CONDITIONS = _words("for when if unless while during except whenever until where")
# A sentence that opens with one of these is about something that another sentence named.
POINTERS = _words("it its it's this that that's these those they their he she his her such")
FILLERS = _words(
    """
    a an the our we us you your i my me it its this that these those they their there do does did
    and or but then than so just really very all any each every always only still also too both
    about around roughly approximately exactly please actually definitely currently now anymore
    again ever out up down has have had get gets got instead already usually going forward
    today here exclusively
    """
)

# A note that uses one of these announces that something is different from before.
CHANGES = _words(
    """
    now anymore changed switched moved raised lowered increased decreased reduced bumped upgraded
    downgraded renamed replaced shortened extended doubled halved migrated updated
    """
)

# Verbs and nouns that people swap freely when they restate a fact.
LIGHT = _stems(
    """
    use run set live go store keep listen serve host locate need require allow enable support
    configure pin take happen occur stay remain put save sit reside make want like call name
    port version value number entry size length level default project repo repository codebase team
    app application code file folder directory long old send handle manage prefer based work
    """
)
# A thing can stand in these relations to many others at once.
ADDITIVE = _stems(
    """
    support accept include contain has have depend import export provide offer expose add emit
    handle can may also cover integrate know like love enjoy see visit mention fix implement
    test check install remove delete ignore work affect translate available compatible
    """
)
# A thing can stand in these relations to only one other.
EXCLUSIVE = _stems(
    """
    own lead maintain manage default primary main only require minimum maximum standard official
    prefer charge responsible current latest
    """
)
# Nouns whose value may be an ordinary word: "the default branch is main".
SETTINGS = _stems(
    """
    default name owner lead format level mode branch strategy policy theme language region
    algorithm style prefix database framework provider backend engine manager runner tool license
    timezone locale currency colour color encoding shell editor prefer
    """
)
# A number after one of these says which one is meant, and is not a value.
LABELS = _stems(
    """
    step issue ticket pr bug worker shard chapter phase migration sprint note fact item number
    section figure table page line row case test task rule option example part room question turn
    error lesson entry record message build commit incident day week round attempt
    """
)

SYNONYMS = {
    stem(word): stem(group.split("/")[0])
    for group in """
    expire/ttl/lifetime/last/expiry/expiration/valid keep/retain/retention
    maximum/max/limit/cap/capped minimum/min postgres/postgresql/pg kubernetes/k8s database/db
    config/configuration/settings authentication/auth indent/indentation delete/remove/purge
    javascript/js typescript/ts golang/go-lang mongo/mongodb node/nodejs/node.js approval/approver
    deploy/deployment docs/documentation dependency/deps parallel/concurrently/concurrent
    require/need/mandatory/necessary/compulsory allow/permit use/recommend own/owner
    react/reactjs vue/vuejs log/logging
    """.split()  # noqa: SIM905
    for word in group.split("/")
}

# `a/b` reads b as "not a".
OPPOSITES = {
    stem(word): SYNONYMS.get(stem(group.split("/")[0]), stem(group.split("/")[0]))
    for group in """
    enable/disable/off/deactivate allow/forbid/forbidden/prohibit/ban/disallow/deny/block
    require/optional/unnecessary use/avoid/discourage/deprecate/skip/unused support/unsupported
    public/private safe/unsafe/dangerous synchronous/asynchronous sync/async true/false
    stable/flaky/unstable ascending/descending include/exclude/omit automatic/manual/manually
    mutable/immutable fast/slow faster/slower accept/reject/refuse stateful/stateless good/bad
    best/worst better/worse simple/complex open/closed visible/hidden/invisible show/hide
    sensitive/insensitive secure/insecure compatible/incompatible correct/incorrect/wrong
    pass/fail work/broken cheap/expensive eager/lazy/lazily uppercase/lowercase online/offline
    active/inactive consistent/inconsistent inclusive/exclusive permanent/temporary strict/lenient
    writable/readonly/read-only present/absent/missing easy/difficult possible/impossible
    larger/smaller more/less/fewer opt-in/opt-out internal/external light/dark
    explicit/implicit absolute/relative static/dynamic free/paid singular/plural love/hate
    increase/decrease/reduce soft/hard zero-based/one-based
    like/dislike encrypted/plaintext parallel/sequential/serial/serially verbose/concise/terse
    """.split()  # noqa: SIM905
    for word in group.split("/")[1:]
}

# Where a claim applies. Two claims about different places never conflict.
PLACES = {
    word: group.split("/")[0]
    for group in """
    production/prod staging/stage/preprod development/dev locally/laptop/laptops ci qa sandbox
    windows linux macos/mac/osx wsl ios android chrome firefox safari mobile desktop
    """.split()  # noqa: SIM905
    for word in group.split("/")
}

# Families of alternatives, of which one is used at a time. A name may be in several families.
_FAMILIES = """
    npm pnpm yarn bun; pip poetry uv pipenv conda pdm hatch; maven gradle bazel sbt
    make cmake meson ninja just bazel; webpack vite rollup esbuild parcel turbopack rspack
    jest vitest mocha jasmine ava; pytest unittest nose; cypress playwright selenium puppeteer
    black ruff yapf autopep8; flake8 ruff pylint; prettier biome; eslint biome tslint; mypy pyright
    postgres mysql mariadb sqlite mongo dynamodb oracle cassandra cockroachdb
    redis memcached valkey
    kafka rabbitmq sqs nats pulsar kinesis; celery rq dramatiq sidekiq
    elasticsearch opensearch solr meilisearch algolia typesense; aws gcp azure heroku hetzner
    vercel netlify heroku cloudflare; s3 gcs minio; nginx apache caddy traefik haproxy envoy
    jenkins circleci travis buildkite github-actions gitlab-ci teamcity; github gitlab bitbucket
    terraform pulumi cloudformation cdk; helm kustomize kubectl; ansible puppet chef; docker podman
    kubernetes nomad ecs swarm; react vue angular svelte; redux zustand mobx recoil jotai
    django flask fastapi rails; express fastify koa nestjs; prisma drizzle typeorm sequelize
    axios fetch; requests httpx aiohttp; moment dayjs luxon date-fns; tailwind bootstrap sass
    python java golang rust ruby php kotlin scala elixir c# c++ typescript javascript swift
    rest grpc graphql soap; json xml yaml toml csv protobuf avro parquet ini; http https; tcp udp
    bcrypt argon2 scrypt pbkdf2 md5 sha1 sha256 sha-1 sha-256 sha512; hs256 rs256 es256
    jwt cookies; gzip brotli zstd lz4; utf-8 utf-16 latin-1 ascii; lf crlf; tabs spaces
    snake_case camelcase pascalcase kebab-case; single double; rebase squash
    master main trunk develop; debug info warn warning error trace; utc local pst est cet
    bash zsh fish; vim neovim emacs vscode; client server; url header cookie
    docker-hub ghcr ecr quay; structlog loguru; flutter react-native; launchdarkly unleash
    integer decimal float
    sentry rollbar bugsnag; datadog prometheus newrelic; jira linear asana trello; slack discord
    stripe paypal braintree adyen; sendgrid mailgun ses postmark; auth0 okta keycloak cognito
    monday tuesday wednesday thursday friday saturday sunday; cents dollars euros
    seconds milliseconds microseconds nanoseconds; uuid integer ulid; monorepo polyrepo
    english spanish french german japanese chinese; red green blue yellow orange purple
    january february march april june july august september october november december
"""
FAMILIES: dict[str, set[int]] = {}
for _number, _family in enumerate(_FAMILIES.replace(";", "\n").split("\n")):
    for _member in _family.split():
        FAMILIES.setdefault(SYNONYMS.get(stem(_member), stem(_member)), set()).add(_number)
