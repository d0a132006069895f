package session

import (
	"context"
	"errors"
	"time"

	"github.com/godbus/dbus/v5"

	"reeve/internal/base/process"
)

const properties = "org.freedesktop.DBus.Properties"

// patience bounds one call. It leaves time to answer polkit or type a passkey.
const patience = 2 * time.Minute

// A Service is one running program on the system's bus.
type Service struct {
	*dbus.Conn
	// Owner is its unique name. Every call goes there, so none starts the
	// service, and none reaches a successor that knows other objects.
	Owner string
}

// Dial connects to the owner of a name. It fails if there is no bus or no owner.
func Dial(ctx context.Context, name string) (*Service, error) {
	conn, err := dbus.ConnectSystemBus(dbus.WithSignalHandler(dbus.NewSequentialSignalHandler()))
	if err != nil {
		return nil, err
	}
	s := &Service{Conn: conn}
	if err := conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetNameOwner", 0, name).Store(&s.Owner); err != nil {
		conn.Close()
		return nil, err
	}
	return s, nil
}

// Call calls a method, and lets the service ask polkit for authorization.
func (s *Service) Call(ctx context.Context, path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	call := s.Object(s.Owner, path).CallWithContext(ctx, method, dbus.FlagAllowInteractiveAuthorization, args...)
	if errors.Is(call.Err, context.DeadlineExceeded) {
		call.Err = process.ErrTimeout
	}
	return call
}

// Properties are those of one interface of an object. It is an alias because
// godbus cannot decode into a nested map of a named type.
type Properties = map[string]dbus.Variant

// Get returns a property, or the zero value if it is missing or of another type.
func Get[T any](p Properties, name string) T {
	value, _ := p[name].Value().(T)
	return value
}

// Properties reads all the properties of one interface.
func (s *Service) Properties(ctx context.Context, path dbus.ObjectPath, iface string) (p Properties, err error) {
	err = s.Call(ctx, path, properties+".GetAll", iface).Store(&p)
	return p, err
}

// Set writes one property.
func (s *Service) Set(ctx context.Context, path dbus.ObjectPath, iface, name string, value any) error {
	return s.Call(ctx, path, properties+".Set", iface, name, dbus.MakeVariant(value)).Err
}

// ErrorName returns the D-Bus name of an error, or "" for any other.
func ErrorName(err error) string {
	reply, _ := errors.AsType[dbus.Error](err)
	return reply.Name
}

// Pause waits a moment between two looks at a service.
func Pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(100 * time.Millisecond):
		return nil
	}
}
