from threadnote.operations.features.fleet.tokens import authenticate


async def test_a_secret_is_stored_only_as_a_hash_and_works_until_revoked(tn):
    first = (await tn.token_create("alice", projects=["shop", " shop "])).unwrap()
    stored = repr((await tn.env.store.read(lambda tx: list(tx.records.each_raw()))).unwrap())
    assert "alice" in stored and first.secret[4:] not in stored + repr(first)
    assert (await authenticate(tn.env, first.secret)).unwrap().projects == ("shop",)
    assert "revoke it" in (await tn.token_create("alice", all_projects=True)).failure().message
    await tn.token_revoke("alice")
    second = (await tn.token_create("alice", all_projects=True)).unwrap()
    assert (await authenticate(tn.env, first.secret)).unwrap() is None
    assert (await authenticate(tn.env, second.secret)).unwrap() == second.token


async def test_a_tokens_reach_must_be_stated(tn):
    for options in ({}, {"projects": [" "]}, {"projects": ["a"], "all_projects": True}):
        assert (await tn.token_create("alice", **options)).failure().code == "invalid"
    assert (await tn.token_create("../x", all_projects=True)).failure().code == "invalid"
    assert (await tn.token_revoke("alice")).failure().code == "token_not_found"


def test_the_commands(cli):
    assert "There are no tokens" in cli("token", "list").output
    assert "\ntnk_" in cli("token", "create", "ci", "--project", "shop", "--read-only").output
    assert "ci  reads shop" in cli("token", "list").output
    assert cli("token", "revoke", "ci").output == "Revoked ci\n"
    assert "ci  revoked" in cli("token", "list").output
