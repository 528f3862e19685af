//! The handshake and the opcodes, in every release's layout.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use gpu_loader::image::RpcAbi;
use gpu_loader::rpc::{Opcode, OpenCall, RpcError, Stop};

use crate::client::{ABIS, AMBIGUOUS, FAILED, Rig, STDIN, STDOUT, op};

#[test]
fn every_lane_gets_its_own_answer() {
    for (abi, lanes) in ABIS.into_iter().flat_map(|abi| [(abi, 32), (abi, 64)]) {
        let mut rig = Rig::new(abi, lanes);
        let mut call = rig.open(1, 1 << (lanes - 1) | 0b101, op::INCREMENT);
        call.send(&mut rig, |at| vec![100 * at as u64]);
        assert_eq!(
            call.receive(&mut rig).iter().map(|slot| slot[0]).collect::<Vec<_>>(),
            [1, 101, 201]
        );
        assert_eq!(rig.slot(1, 1)[0].load(Relaxed), 0, "an inactive lane is left alone");
    }
}

#[test]
fn the_test_opcodes_of_llvm_20_and_21_have_no_class() {
    let mut rig = Rig::llvm22();
    let mut call = rig.open_raw(0, 1, 0x8001);
    call.send(&mut rig, |_| vec![41]);
    assert_eq!(call.receive(&mut rig)[0][0], 42);
}

#[test]
fn llvm_23_gets_a_doorbell_that_is_off() {
    let rig = Rig::new(RpcAbi::LLVM_23, 32);
    assert_eq!(rig.layout.client(0x1000)[8..16], 0x1000u64.to_le_bytes());
    assert!(rig.memory[..8].iter().all(|word| word.load(Relaxed) == 0));
}

#[test]
fn blobs_of_any_lengths_come_back_whole() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        let mut rig = Rig::new(ABIS[round % 3], 64);
        let mask = random.u64(..) & random.u64(..) | 1 << random.u32(..64);
        let lengths = [0, 1, 55, 56, 57, 119, 120, 121, random.usize(..700)];
        let blob = |_| (0..random.choice(lengths).unwrap()).map(|_| random.u8(..)).collect();
        let blobs: Vec<Vec<u8>> = (0..mask.count_ones()).map(blob).collect();
        let mut call = rig.open(round % 32, mask, op::STREAM);
        call.send_blobs(&mut rig, &blobs);
        assert_eq!(call.receive_blobs(&mut rig), blobs);
    }
}

#[test]
fn sends_and_receives_alternate_in_any_order() {
    let mut rig = Rig::llvm22();
    for ends_by_sending in [true, false, true] {
        let mut call = rig.open(0, 1, op::INTERFACE);
        call.send(&mut rig, |_| vec![ends_by_sending.into()]);
        let mut count = 0;
        for sends in [true, false, true, false, true, true, false, false, ends_by_sending] {
            count += 1;
            match sends {
                true => call.send(&mut rig, |_| vec![count]),
                false => assert_eq!(call.receive(&mut rig)[0][0], count),
            }
        }
    }
}

#[test]
fn a_stalled_port_holds_up_no_other_and_is_named() {
    let mut rig = Rig::llvm22();
    rig.open(0, 1, op::WRITE_LINE).send(&mut rig, |_| vec![1000]);
    rig.open(1, 1, op::FGETS).send(&mut rig, |_| vec![10, STDIN]);
    rig.open(31, 1, op::INCREMENT).send(&mut rig, |_| vec![0]);
    rig.server.sweep();
    assert!(rig.owns(31), "the last port is served within one sweep");
    let expected = [
        OpenCall { port: 0, opcode: Some(Opcode::WriteLine), waits_for_device: true },
        OpenCall { port: 1, opcode: Some(Opcode::Fgets), waits_for_device: false },
    ];
    assert_eq!(rig.server.finish(), expected);
}

#[test]
fn a_read_waits_for_its_whole_line_after_showing_the_prompt() {
    let mut rig = Rig::llvm22();
    rig.tell(op::WRITE_STDOUT, &[], &[b"name? "]);
    let mut call = rig.open(0, 1, op::FGETS);
    call.send(&mut rig, |_| vec![100, STDIN]);
    rig.stdin.as_ref().unwrap().write_all(b"half ").unwrap();
    assert!(!rig.server.sweep());
    assert_eq!(std::fs::read(rig.folder.path().join("stdout")).unwrap(), b"name? ");
    rig.stdin.take().unwrap().write_all(b"a line\nrest").unwrap();
    assert_eq!(call.receive_blobs(&mut rig), [b"half a line\n\0"]);
    assert_eq!(rig.read(op::READ, AMBIGUOUS, 100), b"rest", "stdin can arrive with stderr's tag");
    assert_eq!(rig.ask(op::FEOF, &[STDIN]), 1);
}

#[test]
fn writes_reach_their_streams_and_count_their_bytes() {
    let mut rig = Rig::llvm22();
    assert_eq!(rig.tell(op::WRITE_LINE, &[], &[b"line"]), 5);
    assert_eq!(rig.tell(op::WRITE_STDERR, &[], &[b"error"]), 5);
    for (handle, expected) in [(AMBIGUOUS, "line\n."), (STDOUT, "line\n.."), (0, "line\n...")] {
        assert_eq!(rig.tell(op::WRITE_STDOUT, &[], &[b"."]), 1);
        assert_eq!(rig.ask(op::FFLUSH, &[handle]), 0);
        assert_eq!(std::fs::read_to_string(rig.folder.path().join("stdout")).unwrap(), expected);
    }
    assert_eq!(rig.file("stderr"), "error");
}

#[test]
fn exit_and_abort_stop_the_run_and_keep_the_output() {
    for (abi, number) in ABIS.into_iter().flat_map(|abi| [(abi, op::EXIT), (abi, op::ABORT)]) {
        let mut rig = Rig::new(abi, 32);
        rig.tell(op::WRITE_LINE, &[], &[b"bye"]);
        let mut call = rig.open(0, 0b100, number);
        call.send(&mut rig, |_| vec![]);
        call.receive(&mut rig);
        call.send(&mut rig, |_| vec![0xbad_0000_0007]);
        assert!(matches!(
            (number, rig.stop()),
            (op::EXIT, Some(Stop::Exit(7))) | (op::ABORT, Some(Stop::Abort))
        ));
        rig.server.finish();
        assert_eq!(std::fs::read(rig.folder.path().join("stdout")).unwrap(), b"bye\n");
    }
}

#[test]
fn the_heap_frees_what_it_gave_and_nothing_else() {
    let mut rig = Rig::new(RpcAbi::LLVM_19, 32);
    let [first, second, refused] = [0, 64, 1 << 40].map(|bytes| rig.ask(op::MALLOC, &[bytes]));
    assert!(first != 0 && second != first && refused == 0);
    for address in [first, 0] {
        rig.open(0, 1, op::FREE).send(&mut rig, |_| vec![address]);
    }
    rig.open(1, 1, op::NOOP).send(&mut rig, |_| vec![]);
    assert!(rig.stop().is_none() && rig.owns(0) && rig.owns(1), "calls with no answer are served");
    assert_eq!(rig.live_blocks(), 1);
    rig.open(0, 1, op::FREE).send(&mut rig, |_| vec![first]);
    assert!(
        matches!(rig.stop(), Some(Stop::Failed(RpcError::BadFree(address))) if address == first)
    );
}

#[test]
fn paths_and_commands_use_the_runs_folder_and_environment() {
    let mut rig = Rig::llvm22();
    assert_eq!(rig.tell(op::SYSTEM, &[], &[b"echo $GREETING $HOME >old; exit 2\0"]), 2 << 8);
    assert_eq!(rig.tell(op::RENAME, &[], &[b"old\0", b"new\0"]), 0);
    assert_eq!(rig.file("new"), "hello\n");
    assert_eq!(rig.tell(op::REMOVE, &[], &[b"new\0"]), 0);
    for missing in [&b"new\0"[..], b"\0"] {
        assert_eq!(rig.tell(op::REMOVE, &[], &[missing]), FAILED);
    }
}
