//! The engine's `Exchange`, on an MPI communicator.

use std::cell::Cell;

use mpi::collective::SystemOperation;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};

use crate::Scalar;
use crate::solvers::papers::admm::exchange::Exchange;

/// The most numbers in one call. MPI counts them in 32 bits, and some libraries their bytes too.
const MAX_COUNT: usize = 1 << 27;

/// Ranks in order, each a neighbour of the next.
pub(super) struct Chain {
    communicator: SimpleCommunicator,
    /// The bytes that this rank has handed to MPI.
    sent: Cell<u64>,
}

impl Chain {
    pub fn new(communicator: SimpleCommunicator) -> Self {
        Self { communicator, sent: Cell::new(0) }
    }

    pub fn len(&self) -> usize {
        self.communicator.size() as usize
    }

    pub fn bytes_sent(&self) -> u64 {
        self.sent.get()
    }

    /// The chain of the ranks that are a `member`.
    pub fn subset(&self, member: bool) -> Option<Self> {
        let colour = if member { Color::with_value(0) } else { Color::undefined() };
        self.communicator.split_by_color(colour).map(Self::new)
    }

    /// Replaces each value by its greatest on any rank.
    pub fn max_each(&self, values: &mut [f64]) {
        self.reduce(values, SystemOperation::max());
    }

    fn reduce(&self, values: &mut [f64], operation: SystemOperation) {
        self.sent.update(|sent| sent + size_of_val(values) as u64);
        for values in values.chunks_mut(MAX_COUNT) {
            self.communicator.all_reduce_into(&values.to_vec(), values, operation);
        }
    }

    /// Sends in the type `W`, which has the precision of `T`.
    fn swap_as<T: Scalar, W: Scalar + Equivalence>(&self, messages: [&[T]; 2]) -> [Vec<T>; 2] {
        let outgoing = messages
            .map(|message| Vec::from_iter(message.iter().map(|value| W::of(value.as_f64()))));
        let mut incoming = messages.map(|message| vec![W::nan(); message.len()]);
        let (rank, ranks) = (self.communicator.rank(), 0..self.communicator.size());
        let peers = [rank - 1, rank + 1]
            .map(|peer| ranks.contains(&peer).then(|| self.communicator.process_at_rank(peer)));
        mpi::request::scope(|scope| {
            let mut requests = Vec::new();
            for (peer, message) in peers.iter().zip(&outgoing) {
                if let Some(peer) = peer {
                    self.sent.update(|sent| sent + size_of_val(&message[..]) as u64);
                    requests
                        .extend(message.chunks(MAX_COUNT).map(|it| peer.immediate_send(scope, it)));
                }
            }
            for (peer, message) in peers.iter().zip(&mut incoming) {
                if let Some(peer) = peer {
                    for piece in message.chunks_mut(MAX_COUNT) {
                        peer.receive_into(piece);
                    }
                }
            }
            requests.into_iter().for_each(|request| request.wait_without_status());
        });
        incoming.map(|message| message.into_iter().map(|value| T::of(value.as_f64())).collect())
    }
}

impl Exchange for Chain {
    fn rank(&self) -> usize {
        self.communicator.rank() as usize
    }

    fn sum(&self, values: &mut [f64]) {
        self.reduce(values, SystemOperation::sum());
    }

    fn max(&self, value: f64) -> f64 {
        let mut values = [value];
        self.max_each(&mut values);
        values[0]
    }

    fn swap<T: Scalar>(&self, messages: [&[T]; 2]) -> [Vec<T>; 2] {
        if size_of::<T>() == size_of::<f32>() {
            self.swap_as::<T, f32>(messages)
        } else {
            self.swap_as::<T, f64>(messages)
        }
    }
}
