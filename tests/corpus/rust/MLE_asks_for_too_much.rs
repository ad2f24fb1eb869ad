fn main() {
    let all = vec![1u8; std::env::args().count() << 45];
    println!("{:?}", all);
}
