"""Seeded kernels for vgpu/programs/random_kernels.hip, with the indices and guards that real ones have.

The simulator shares work between waves wherever values rise evenly, and each such shortcut has edges that a
written test does not think of. A step of a kernel either reads the LDS or writes it, so that none has a race.
"""

from hashlib import sha256
from random import Random

from rocprofpy._atomic import atomic_write
from support.rocm import BUILT

ELEMENTS = ["unsigned, 1"] * 6 + ["unsigned, 2", "unsigned, 3", "unsigned, 4", "int8_t, 1", "uint16_t, 1"]
KERNELS, STEPS = 16, 5


class KernelWriter(Random):
    def pick(self, *choices):
        """One of the choices. Those that are functions are called only if chosen."""
        choice = self.choice(choices)
        return choice() if callable(choice) else choice

    def uniform(self):
        return self.pick("s.p", "s.q", "s.block", f"{1 << self.randrange(9)}u", f"{self.randrange(70)}u")

    def value(self):
        return f"s.v[{self.randrange(3)}]"

    def expression(self, depth=2):
        if not depth or self.random() < 0.25:
            return self.pick("s.x", "s.x", "s.x", "s.y", "s.z", "s.item", "s.item", self.value, self.uniform)
        a, b = self.expression(depth - 1), self.expression(depth - 1)
        return "({})".format(
            self.pick(
                f"{a} + {self.uniform()}",
                f"{a} - {self.uniform()}",
                f"{a} * {self.uniform()} + {b}",
                f"{a} {self.choice('+-|^')} {b}",
                f"{a} {self.pick('<<', '>>')} {self.randrange(7)}",
                f"{a} & {(2 << self.randrange(9)) - (1 << self.pick(0, 0, 0, 1))}",
                f"{a} & {self.uniform()}",
                lambda: f"{self.condition(0)} ? {a} : {b}",
            )
        )

    def condition(self, depth=1):
        cast = self.pick("", "", "(int)")
        relation = self.pick("<", "<", ">=", ">", "==", "!=")
        other = self.pick(self.uniform, self.uniform, lambda: self.expression(depth))
        return f"{cast}{self.expression(depth)} {relation} {cast}{other}"

    def access(self, statement):
        """The statement, with an index `i` that a mask or a guard keeps within the memory."""
        index = self.expression()
        return self.pick(
            f"{{ unsigned i = {index} % SIZE; {statement} }}",
            f"if (unsigned i = {index}; i < SIZE) {statement}",
            f"if (int64_t i = int64_t(int({index})) - int({self.uniform()}); i >= 0 && i < SIZE) {statement}",
        )

    def statement(self, step, element, depth=2):
        """All stores of a step have one `element`, so that those which overlap agree."""

        def load(memory):
            return self.access(f"{self.value()} += AT(s.{memory}, {self.choice(ELEMENTS)}, i).sum();")

        def store(memory):
            return self.access(f"AT(s.{memory}, {element}, i) = Element<{element}>(s.marker(i, {step}));")

        def block():
            inner = (self.statement(step, element, depth - 1) for _ in range(self.randint(1, 2)))
            return f"{{ {' '.join(inner)} }}"

        plain = [
            lambda: f"{self.value()} {self.pick('=', '+=')} {self.expression()};",
            lambda: load("in"),
            lambda: store("out"),
            *[lambda: store("lds") if step % 2 else load("lds")] * 2,
        ]
        nested = [
            lambda: f"if ({self.condition()}) {block()}",
            lambda: f"if ({self.condition()}) {block()} else {block()}",
            lambda: f"if ({self.condition()}) {{ {block()} return; }}",
            lambda: f"for (unsigned turns = {self.expression(1)} % 4; turns; turns--) {block()}",
        ]
        return self.pick(*plain, *(nested if depth else []))

    def kernel(self, number):
        lines = [f"struct Kernel{number} {{", f"static constexpr int STEPS = {STEPS};"]
        lines.append("template <int number> static BOTH void step(Item &s) {")
        for step in range(STEPS):
            element = self.choice(ELEMENTS)
            statements = [self.statement(step, element) for _ in range(3)]
            lines += [f"if constexpr (number == {step}) {{", *statements, "}"]
        return "\n".join([*lines, "}};"])


def build_random_kernels(gpu, seed):
    writer = KernelWriter(seed)
    comparisons = " ".join(f"compare<Kernel{number}>({number});" for number in range(KERNELS))
    text = "\n".join([*map(writer.kernel, range(KERNELS)), f"CASE(random_kernels) {{ {comparisons} }}\n"])
    # The cache of builds goes by the command, so the folder is named after the text.
    folder = BUILT / "generated" / sha256(text.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_write(folder / "generated_kernels.h") as temporary:
        temporary.write_text(text)
    return gpu.build("random_kernels", flags=[f"-I{folder}", "-fno-strict-aliasing", "-w"])
