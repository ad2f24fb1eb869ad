import sys

a = int(sys.stdin.buffer.readline())
b = int(sys.stdin.buffer.readline())
sys.stdout.buffer.write(b"%d  \r\n\n" % (a + b))
