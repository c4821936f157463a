def test_outline_and_unfold(machine):
    (machine.folder / "cart.py").write_text("class Cart:\n    def total(self) -> list[bold]:\n        return [red]\n")
    assert machine.run("outline", "cart.py").stdout.endswith("1-3 class Cart\n 2-3 def total(self) -> list[bold]\n")
    assert machine.run("outline", "cart.py", "Cart.total").stdout.endswith("\n        return [red]\n")
    assert [symbol["qualified"] for symbol in machine.json("outline", "cart.py")["symbols"]] == ["Cart", "Cart.total"]
    assert "did you mean total?" in machine.run("outline", "cart.py", "totl", code=1).stderr
