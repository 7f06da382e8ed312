import hello from "../examples/hello.py";
import mandelbrot from "../examples/mandelbrot.py";
import matmul from "../examples/matmul.py";
import mistake from "../examples/mistake.py";
import precision from "../examples/precision.py";
import saxpy from "../examples/saxpy.py";
import ufunc from "../examples/ufunc.py";
import warpSum from "../examples/warp_sum.py";
import { EMPTY, type Fill, type State } from "./state";

/** An input is a value, or a fill and a shape. */
function example(
  source: string,
  [grid, block]: [string, string],
  given: Record<string, string | [Fill, string]>,
): State {
  const inputs = Object.entries(given).map(([name, each]) => {
    const [fill, text] = typeof each === "string" ? ["zeros", each] : each;
    return [name, { fill, text }];
  });
  const version = { ...EMPTY.version, source };
  return { ...EMPTY, version, grid, block, inputs: Object.fromEntries(inputs) };
}

export const EXAMPLES: Record<string, State> = {
  "Scale and add": example(saxpy, ["", ""], {
    a: "2",
    x: ["range", "20"],
    y: ["ones", "20"],
  }),
  Mandelbrot: example(mandelbrot, ["48, 32", "16, 16"], {
    image: ["zeros", "512, 768"],
    centre_x: "-0.6",
    centre_y: "0",
    span: "3.6",
    limit: "200",
  }),
  "Tiled matrix product": example(matmul, ["4, 4", "16, 16"], {
    a: ["random", "64, 100"],
    b: ["random", "100, 64"],
    out: ["zeros", "64, 64"],
  }),
  "Sum with warp shuffles": example(warpSum, ["8", "256"], {
    values: ["ones", "100000"],
    result: ["zeros", "1"],
  }),
  "Accidental float64": example(precision, ["", ""], {
    time: ["range", "1000"],
    out: ["zeros", "1000"],
  }),
  "A ufunc": example(ufunc, ["", ""], { x: ["range", "1, 240"], y: ["range", "160, 1"] }),
  Printing: example(hello, ["2", "32"], { greetings: "3" }),
  "A mistake": example(mistake, ["", ""], {
    source: ["range", "10"],
    out: ["zeros", "20"],
  }),
};
