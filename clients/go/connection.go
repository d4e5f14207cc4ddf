package trekbot

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// Connection says where the host is. Each empty field is read from the environment.
type Connection struct {
	// Server is HOST:PORT, https://HOST:PORT, http://HOST:PORT or unix:PATH. Else TREK_SERVER.
	Server string
	// Token says who the bot is. Else TREK_TOKEN.
	Token string
	// CA is a PEM file of the certificates to trust. Else TREK_CA.
	CA string
	// Receipts is a file that gets a line "GAME_ID RECEIPT" for each game. Else TREK_RECEIPTS.
	Receipts string
}

func (c Connection) withEnvironment() Connection {
	return Connection{
		Server:   cmp.Or(c.Server, os.Getenv("TREK_SERVER")),
		Token:    strings.TrimSpace(cmp.Or(c.Token, os.Getenv("TREK_TOKEN"))),
		CA:       cmp.Or(c.CA, os.Getenv("TREK_CA")),
		Receipts: cmp.Or(c.Receipts, os.Getenv("TREK_RECEIPTS")),
	}
}

type address struct {
	authority  string // HOST:PORT
	socket     string // the path, for unix:PATH
	tls, local bool
}

var (
	hostAndPort = regexp.MustCompile(`(?i)^(?:(https?)://)?((?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5}))/?$`)
	tokenText   = regexp.MustCompile(`^[!-~]+$`)
)

func parseAddress(server string, hasCA bool) (address, error) {
	if path, ok := strings.CutPrefix(server, "unix:"); ok && path != "" {
		return address{authority: "localhost", socket: path, local: true}, nil
	}
	if parts := hostAndPort.FindStringSubmatch(server); parts != nil {
		scheme, authority, host := strings.ToLower(parts[1]), parts[2], parts[3]+parts[4]
		if port, err := strconv.ParseUint(parts[5], 10, 16); err == nil && port > 0 {
			local := strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
			secure := scheme == "https" || scheme == "" && (hasCA || !local)
			return address{authority: authority, tls: secure, local: local}, nil
		}
	}
	return address{}, fmt.Errorf(
		"TREK_SERVER is %q; write HOST:PORT, https://HOST:PORT, http://HOST:PORT or unix:PATH", server)
}

// endpoint holds checked settings, from which any number of channels can be made.
type endpoint struct {
	Connection
	target  string
	options []grpc.DialOption
}

func newEndpoint(c Connection) (*endpoint, error) {
	if c.Server == "" {
		return nil, errors.New("TREK_SERVER is not set; start this bot with " +
			"`trekctl play FOLDER builtin:greedy`, or set TREK_SERVER and TREK_TOKEN to join an arena")
	}
	at, err := parseAddress(c.Server, c.CA != "")
	if err != nil {
		return nil, err
	}
	if !tokenText.MatchString(c.Token) {
		return nil, errors.New("TREK_TOKEN holds no token; set it to the one the organiser gave you")
	}
	security := insecure.NewCredentials()
	if at.tls {
		roots, err := readCA(c.CA)
		if err != nil {
			return nil, err
		}
		security = credentials.NewTLS(&tls.Config{RootCAs: roots})
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second, Timeout: 20 * time.Second}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64 << 20)),
	}
	if at.local {
		options = append(options, grpc.WithNoProxy())
	}
	if at.socket != "" {
		// gRPC's own unix: scheme would read the path as a URL.
		options = append(options, grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", at.socket)
		}))
	}
	return &endpoint{Connection: c, target: "passthrough:///" + at.authority, options: options}, nil
}

// readCA returns nil, which stands for the system's roots, if there is no path.
func readCA(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read TREK_CA: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("TREK_CA names %s, which holds no PEM certificate", path)
	}
	return roots, nil
}
