//! Numbers as binary files store them.

use std::ops::RangeInclusive;

use num_traits::AsPrimitive;

use super::error::fault;
use super::{Precision, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    /// DEC's F-floating: an `f32` of four times the value, with its 16-bit halves exchanged.
    Dec,
}

/// A type and a byte order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Number {
    pub kind: Kind,
    pub big_endian: bool,
}

/// Evaluates `$body` with `$type` as the primitive of `$kind`, or `$dec` if it has none.
macro_rules! with_primitive {
    ($kind:expr, $type:ident => $body:expr, Dec => $dec:expr) => {
        with_primitive!(@each $kind, $type, $body, $dec,
            I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64, F32 f32, F64 f64)
    };
    (@each $kind:expr, $type:ident, $body:expr, $dec:expr, $($name:ident $primitive:ty),*) => {
        match $kind {
            $(Kind::$name => {
                type $type = $primitive;
                $body
            })*
            Kind::Dec => $dec,
        }
    };
}

impl Number {
    pub const fn little(kind: Kind) -> Self {
        Self { kind, big_endian: false }
    }

    pub fn float(precision: Precision) -> Self {
        Self::little(if precision == Precision::Single { Kind::F32 } else { Kind::F64 })
    }

    /// The same byte order with another type.
    pub fn with(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    #[inline]
    pub fn size(self) -> usize {
        with_primitive!(self.kind, P => size_of::<P>(), Dec => 4)
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::F32 | Kind::F64 | Kind::Dec)
    }

    /// Whether the bytes are those of this machine's float of `precision`.
    pub fn is_native(self, precision: Precision) -> bool {
        self == Self { big_endian: cfg!(target_endian = "big"), ..Self::float(precision) }
    }

    /// The narrower float that holds every value of this type.
    pub fn precision(self) -> Precision {
        let narrow = self.size() < 4 || matches!(self.kind, Kind::F32 | Kind::Dec);
        if narrow { Precision::Single } else { Precision::Double }
    }

    /// The number at the start of `bytes`, which must be long enough.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> f64 {
        with_primitive!(self.kind,
            P => {
                let stored = bytemuck::pod_read_unaligned(&bytes[..size_of::<P>()]);
                P::from_le_bytes(self.ordered(stored)).as_()
            },
            Dec => f64::from(f32::from_le_bytes([bytes[2], bytes[3], bytes[0], bytes[1]])) / 4.0
        )
    }

    /// Stores the nearest number to `value` at the start of `bytes`, unless it is out of range.
    #[inline]
    pub fn encode(self, value: f64, bytes: &mut [u8]) -> Result<()> {
        let nearest = if self.is_float() { value } else { value.round() };
        let fits = with_primitive!(self.kind,
            P => {
                let stored = self.ordered((nearest as P).to_le_bytes());
                bytes[..stored.len()].copy_from_slice(&stored);
                let range: RangeInclusive<f64> = P::MIN.as_()..=P::MAX.as_();
                range.contains(&nearest) || self.is_float() && !value.is_finite()
            },
            Dec => {
                // DEC has neither subnormal numbers nor a negative zero.
                let scaled = (value * 4.0) as f32;
                let bits = if scaled.is_normal() { scaled.to_bits().rotate_left(16) } else { 0 };
                bytes[..4].copy_from_slice(&bits.to_le_bytes());
                scaled.is_finite()
            }
        );
        if fits { Ok(()) } else { Err(self.out_of_range(value)) }
    }

    pub fn append(self, value: f64, bytes: &mut Vec<u8>) -> Result<()> {
        let start = bytes.len();
        bytes.resize(start + self.size(), 0);
        self.encode(value, &mut bytes[start..])
    }

    #[cold]
    fn out_of_range(self, value: f64) -> super::Error {
        fault!(Unsupported, "{value:e} does not fit the file's number type, {:?}", self.kind)
    }

    #[inline]
    fn ordered<const N: usize>(self, mut bytes: [u8; N]) -> [u8; N] {
        if self.big_endian {
            bytes.reverse();
        }
        bytes
    }
}
