// Generated inputs. Each has a NumPy expression with the same values, for the copied commands.

import type { Fill } from "../state";
import { sizeOf } from "./npy";

export interface Generated {
  fill: Exclude<Fill, "zeros" | "file">;
  dtype: string;
  shape: number[];
  seed: number;
}

// Random integers are below this.
function ceiling(dtype: string): number | null {
  return dtype === "bool" ? 2 : dtype.includes("int") ? 100 : null;
}

/** Gives the elements in C order. */
export function elementsOf({ fill, dtype, seed }: Generated): () => number {
  let count = 0;
  if (fill !== "random") return fill === "ones" ? () => 1 : () => count++;
  const [next, scale] = [randomSample(seed), ceiling(dtype)];
  return scale ? () => Math.floor(next() * scale) : next;
}

export function numpyExpression({ fill, dtype, shape, seed }: Generated): string {
  const [axes, scale] = [`[${shape.join(", ")}]`, ceiling(dtype)];
  const random = `np.random.RandomState(${seed}).random_sample(${axes})`;
  const values = {
    ones: `np.ones(${axes})`,
    range: `np.arange(${sizeOf(shape)}).reshape(${axes})`,
    random: scale ? `np.floor(${scale} * ${random})` : random,
  };
  // With no axes, some of these give a number.
  const array = shape.length ? values[fill] : `np.array(${values[fill]})`;
  return `${array}.astype("${dtype}")`;
}

/** The Mersenne Twister, as `numpy.random.RandomState` uses it. NumPy promises never to change that. */
function randomSample(seed: number): () => number {
  const words = new Uint32Array(624);
  words[0] = seed;
  for (let at = 1; at < 624; at++)
    words[at] = Math.imul(1812433253, words[at - 1] ^ (words[at - 1] >>> 30)) + at;
  let at = 0;
  function next(): number {
    const joined = (words[at] & 0x80000000) | (words[(at + 1) % 624] & 0x7fffffff);
    let word = (words[at] = words[(at + 397) % 624] ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0));
    at = (at + 1) % 624;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return word ^ (word >>> 18);
  }
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}
