import yaml


def test_flags_of_run_set_their_recipe_keys(cli):
    flags = ["--target", "species=Gentoo", "--ignore", "island", "--min-support", "20%"]
    recipe = yaml.safe_load(cli("check", "beam", *flags).out)
    assert (recipe["target"]["column"], recipe["target"]["value"]) == ("species", "Gentoo")
    assert (recipe["data"]["ignore"], recipe["constraints"]["min_support"]) == (["island"], 0.2)
    output = cli("run", "beam", *flags).out
    assert "species = Gentoo" in output
    assert "island" not in output
