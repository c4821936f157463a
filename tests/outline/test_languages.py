"""Each language's symbols, under the names that its programmers would ask for."""

from pathlib import Path

import pytest

from cmem.outline import outline, unfold

PYTHON = '''\
"""Preços, 价格 😀."""
RATE = 3

class Cart(Base):
    # Not cheap.
    @cached
    async def total(
        self,  # the cart
        tax: int = 0,
    ) -> int:
        local = 1
        return local

def main(): pass
'''
JAVASCRIPT = """\
const fs = require("fs");
export const RATE = 3;
export const add = async (a, b) => a + b;
class Cart {
  total(tax) { const local = 1; }
  clear = () => {};
}
Cart.prototype.old = function (x) {};
export default function () {}
describe("the cart", () => { it("adds", () => {}); });
"""
TYPESCRIPT = """\
export interface Item { price(): number }
export type Id = string;
enum Size { S }
export abstract class Cart<T> {
  @logged
  total(tax: number): number { return 1; }
  abstract clear(): void;
}
namespace Shop { export function open(): void {} }
"""
GO = """\
package shop
const (
\tRate = 3
\tCap = 4
)
type Cart struct { items []int }
type Pricer interface { Price() int }
// Total adds up.
func (c *Cart) Total(tax int) (int, error) { var local int; return local, nil }
func New[T any]() *Cart { return nil }
"""
RUST = """\
const RATE: u32 = 3;
pub struct Cart<T> { items: Vec<T> }
trait Priced { fn price(&self) -> u32; }
impl<T> Priced for Cart<T> {
    /// Adds up.
    #[inline]
    fn price(&self) -> u32 { 1 }
}
mod tax { pub enum Kind { A } }
macro_rules! twice { () => {} }
"""
JAVA = """\
public class Cart extends Base {
    @Serial
    private int rate = 3;
    Cart() {}
    /** Adds up. */
    @Override
    public int total(int tax) throws Oops { return 1; }
    enum Size { S }
}
interface Priced { int price(); }
record Item(int price) {}
"""
C = """\
#define RATE 3
#define TWICE(x) ((x) * 2)
typedef struct cart { int n; } cart_t;
typedef int (*pricer)(int);
int total(struct cart *c);
static const char *
name_of(struct cart *c) { int local; return 0; }
"""
CASES = {
    "a.py": (PYTHON, "RATE Cart Cart.total main", " 6-12 async def total(self, tax: int = 0) -> int"),
    "a.js": (
        JAVASCRIPT,
        "RATE add Cart Cart.total Cart.clear Cart.old default the cart the cart.adds",
        "3 export const add = async (a, b)",
    ),
    "a.ts": (
        TYPESCRIPT,
        "Item Item.price Id Size Cart Cart.total Cart.clear Shop Shop.open",
        " 6 total(tax: number): number",
    ),
    "a.tsx": ("export const App = (p: Props) => <b>{p.x}</b>;\n", "App", "1 export const App = (p: Props)"),
    "a.go": (GO, "Rate Cap Cart Pricer Pricer.Price Cart.Total New", "9 func (c *Cart) Total(tax int) (int, error)"),
    "a.rs": (
        RUST,
        "RATE Cart Priced Priced.price Cart Cart.price tax tax.Kind twice",
        "4-8 impl<T> Priced for Cart<T>",
    ),
    "A.JAVA": (
        JAVA,
        "Cart Cart.rate Cart.Cart Cart.total Cart.Size Priced Priced.price Item",
        " 2-3 private int rate = 3",
    ),
    "a.c": (C, "RATE TWICE cart_t cart_t.cart pricer total name_of", "6-7 static const char * name_of(struct cart *c)"),
    "a.h": (
        "namespace n {\nclass A { int f(); };\nint A::f() { return 1; }\n}\n",
        "n n.A n.A.f n.A.f",
        " 3 int A::f()",
    ),
    "a.cs": ("class A {\n  int N { get; }\n  void F(int x) {}\n}\n", "A A.N A.F", " 3 void F(int x)"),
    "a.rb": ("module M\n  class A\n    def f(x)\n      x\n    end\n  end\nend\n", "M M.A M.A.f", "  3-5 def f(x)"),
    "deploy": ("#!/usr/bin/env bash\npush() {\n  true\n}\n", "push", "2-4 push()"),
}


@pytest.mark.parametrize("name", CASES)
def test_symbols(name):
    source, names, line = CASES[name]
    Path(name).write_text(source)
    text, data = outline(name)
    assert " ".join(symbol["qualified"] for symbol in data["symbols"]) == names
    assert line in text.splitlines()
    assert not data["syntax_errors"]
    for symbol in data["symbols"]:
        assert symbol["end_line"] in [each["end_line"] for each in unfold(name, symbol["qualified"]).data["symbols"]]


@pytest.mark.parametrize(
    ("name", "symbol", "first", "last"),
    [
        ("a.py", "total", 5, 12),
        ("a.py", "cart.TOTAL()", 5, 12),
        ("a.ts", "Cart#total", 5, 6),
        ("a.go", "Total", 8, 9),
        ("a.rs", "Cart::price", 5, 7),
        ("A.JAVA", "total", 5, 7),
        ("a.c", "RATE", 1, 1),
    ],
)
def test_unfolding_gives_the_symbol_with_its_comment(name, symbol, first, last):
    source = CASES[name][0]
    Path(name).write_text(source)
    head, *lines = unfold(name, symbol).text.split("\n")
    assert head.startswith(f"{name}:{first}-{last} ")
    assert lines == source.split("\n")[first - 1 : last]
