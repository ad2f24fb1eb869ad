fn main() {
    let block = "1".repeat(1 << 20);
    loop {
        println!("{}", block);
    }
}
