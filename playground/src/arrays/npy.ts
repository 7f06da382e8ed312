// NumPy's `.npy` files of numbers, little-endian.

type Access = [size: number, read: (view: DataView, at: number) => number | bigint, write: Write];
type Write = (view: DataView, at: number, value: number) => void;

function access(size: number, name: string, convert: (value: number) => number | bigint = Number): Access {
  return [
    size,
    (view: any, at) => view[`get${name}`](at, true),
    (view: any, at, value) => view[`set${name}`](at, convert(value), true),
  ];
}

// By NumPy's code. A complex number is two of its parts.
const ACCESS: Record<string, Access> = {
  b1: access(1, "Uint8", (value) => Number(value !== 0)),
  i1: access(1, "Int8"),
  i2: access(2, "Int16"),
  i4: access(4, "Int32"),
  i8: access(8, "BigInt64", BigInt),
  u1: access(1, "Uint8"),
  u2: access(2, "Uint16"),
  u4: access(4, "Uint32"),
  u8: access(8, "BigUint64", BigInt),
  ...("getFloat16" in DataView.prototype && { f2: access(2, "Float16") }),
  f4: access(4, "Float32"),
  f8: access(8, "Float64"),
  c8: access(4, "Float32"),
  c16: access(8, "Float64"),
};
const KINDS: Record<string, string> = { b: "bool", i: "int", u: "uint", f: "float", c: "complex" };

function nameOf(code: string): string {
  return KINDS[code[0]] + (code === "b1" ? "" : 8 * Number(code.slice(1)));
}

/** Undefined for a dtype that is not a plain number. */
export function codeOf(dtype: unknown): string | undefined {
  return Object.keys(ACCESS).find((code) => nameOf(code) === dtype);
}

export function sizeOf(shape: number[]): number {
  return shape.reduce((x, y) => x * y, 1);
}

/** From the start of a file. Undefined if that is no header. */
export function shapeOf(header: string): number[] | undefined {
  const axes = header.match(/'shape': \(([\d, ]*)\),? ?\}/)?.[1];
  return axes === undefined ? undefined : (axes.match(/\d+/g) ?? []).map(Number);
}

export function writeNpy(code: string, shape: number[], next: () => number): Blob {
  const [itemsize, [, , write]] = [Number(code.slice(1)), ACCESS[code]];
  const data = new DataView(new ArrayBuffer(sizeOf(shape) * itemsize));
  for (let at = 0; at < data.byteLength; at += itemsize) write(data, at, next());
  const axes = shape.map((each) => `${each},`).join(" ");
  const header = `{'descr': '<${code}', 'fortran_order': False, 'shape': (${axes})}\n`;
  return new Blob([
    Uint8Array.of(0x93),
    "NUMPY",
    Uint8Array.of(1, 0),
    Uint16Array.of(header.length),
    header,
    data,
  ]);
}

export class NpyArray {
  readonly shape: number[];
  readonly size: number;
  /** Undefined for records and times, whose elements cannot be shown. */
  readonly dtype: string | undefined;
  private readonly code: string;
  private readonly isFortran: boolean;
  private readonly data: DataView;

  constructor(readonly bytes: Uint8Array<ArrayBuffer>) {
    const view = new DataView(bytes.buffer, bytes.byteOffset);
    const start = bytes[6] === 1 ? 10 + view.getUint16(8, true) : 12 + view.getUint32(8, true);
    const header = new TextDecoder("latin1").decode(bytes.subarray(0, start));
    this.code = header.match(/\{'descr': '[<|](\w+)'/)?.[1] ?? "";
    const layout = header.slice(header.lastIndexOf("'fortran_order'"));
    this.isFortran = layout.includes("True");
    this.shape = shapeOf(layout)!;
    this.size = sizeOf(this.shape);
    this.dtype = this.code in ACCESS ? nameOf(this.code) : undefined;
    this.data = new DataView(bytes.buffer, bytes.byteOffset + start);
  }

  /** Of the element at a position in C order. For a complex number it is the magnitude. */
  number(position: number): number {
    const real = Number(this.part(position, 0));
    return this.code[0] === "c" ? Math.hypot(real, Number(this.part(position, 1))) : real;
  }

  text(position: number): string {
    const real = this.part(position, 0);
    if (this.code === "b1") return real ? "True" : "False";
    if (this.code[0] !== "c") return this.spelt(real);
    return `${this.spelt(real)}${this.spelt(this.part(position, 1)).replace(/^(?!-)/, "+")}j`;
  }

  /** The lowest and the highest of the finite elements. */
  range(): [number, number] {
    let [low, high] = [Infinity, -Infinity];
    for (let at = 0; at < this.size; at++) {
      const value = this.number(at);
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
    return low <= high ? [low, high] : [0, 0];
  }

  countNotFinite(): number {
    let count = 0;
    for (let at = 0; at < this.size; at++) if (!Number.isFinite(this.number(at))) count++;
    return count;
  }

  private part(position: number, which: number): number | bigint {
    let offset = position;
    if (this.isFortran) {
      offset = 0;
      for (let axis = this.shape.length - 1, rest = position; axis >= 0; axis--) {
        offset = offset * this.shape[axis] + (rest % this.shape[axis]);
        rest = Math.floor(rest / this.shape[axis]);
      }
    }
    const [size, read] = ACCESS[this.code];
    return read(this.data, (offset * (this.code[0] === "c" ? 2 : 1) + which) * size);
  }

  /** With the fewest digits that give the same number back. */
  private spelt(value: number | bigint): string {
    if (typeof value === "bigint") return String(value);
    if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
    if (Object.is(value, -0)) return "-0";
    const rounded =
      this.code === "f2" ? Math.f16round : ["f4", "c8"].includes(this.code) ? Math.fround : null;
    for (let digits = 1; rounded && digits < 10; digits++) {
      const short = Number(value.toPrecision(digits));
      if (rounded(short) === value) return String(short);
    }
    return String(value);
  }
}
