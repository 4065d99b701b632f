package darwin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"plexus/darwin/objc"
	"plexus/gateway/platform"
)

const (
	centre   = "UNUserNotificationCenter"
	content  = "UNMutableNotificationContent"
	delegate = "UNUserNotificationCenterDelegate"
	// The value of UNNotificationDefaultActionIdentifier.
	bodyAction = "com.apple.UNNotificationDefaultActionIdentifier"
)

var (
	soundAndAlert = objc.Enum("UNAuthorizationOptions", "Sound", 2) | objc.Enum("UNAuthorizationOptions", "Alert", 4)
	authorized    = objc.Enum("UNAuthorizationStatus", "Authorized", 2)
	noBanners     = objc.Enum("UNAlertStyle", "None", 0)
	whenUnlocked  = objc.Enum("UNNotificationActionOptions", "AuthenticationRequired", 1)
	showInFront   = objc.Enum("UNNotificationPresentationOptions", "Sound", 2) |
		objc.Enum("UNNotificationPresentationOptions", "List", 8) | objc.Enum("UNNotificationPresentationOptions", "Banner", 16)

	theCentre     = objc.ClassMethod[func() id](centre, "currentNotificationCenter")
	setDelegate   = objc.Method[func(centre, delegate id)](centre, "setDelegate:")
	askLeave      = objc.Method[func(centre id, options int, done func(bool, maybe))](centre, "requestAuthorizationWithOptions:completionHandler:")
	getSettings   = objc.Method[func(centre id, done func(settings id))](centre, "getNotificationSettingsWithCompletionHandler:")
	setCategories = objc.Method[func(centre, set id)](centre, "setNotificationCategories:")
	getCategories = objc.Method[func(centre id, done func(set maybe))](centre, "getNotificationCategoriesWithCompletionHandler:")
	addRequest    = objc.Method[func(centre, request id, done func(err maybe))](centre, "addNotificationRequest:withCompletionHandler:")
	removePending = objc.Method[func(centre id, ids []id)](centre, "removePendingNotificationRequestsWithIdentifiers:")
	removeShown   = objc.Method[func(centre id, ids []id)](centre, "removeDeliveredNotificationsWithIdentifiers:")
	removeAll     = objc.Method[func(centre id)](centre, "removeAllDeliveredNotifications")

	leaveGiven  = objc.Method[func(id) int]("UNNotificationSettings", "authorizationStatus")
	bannerStyle = objc.Method[func(id) int]("UNNotificationSettings", "alertStyle")

	newAction   = objc.ClassMethod[func(identifier, title string, options int) id]("UNNotificationAction", "actionWithIdentifier:title:options:")
	newCategory = objc.ClassMethod[func(identifier string, actions, intents []id, options int) id](
		"UNNotificationCategory", "categoryWithIdentifier:actions:intentIdentifiers:options:")
	newRequest = objc.ClassMethod[func(identifier string, content id, trigger maybe) id](
		"UNNotificationRequest", "requestWithIdentifier:content:trigger:")
	setOf = objc.ClassMethod[func([]id) id]("NSSet", "setWithArray:")

	newContent   = objc.ClassMethod[func() id](content, "new")
	setTitle     = objc.Method[func(id, string)](content, "setTitle:")
	setBody      = objc.Method[func(id, string)](content, "setBody:")
	setCategory  = objc.Method[func(id, string)](content, "setCategoryIdentifier:")
	setThread    = objc.Method[func(id, string)](content, "setThreadIdentifier:")
	setSound     = objc.Method[func(content, sound id)](content, "setSound:")
	defaultSound = objc.ClassMethod[func() id]("UNNotificationSound", "defaultSound")

	onResponse = objc.Implementable[func(centre, response id, done objc.Block)](
		delegate, "userNotificationCenter:didReceiveNotificationResponse:withCompletionHandler:")
	onPresent = objc.Implementable[func(centre, notification id, done objc.Block)](
		delegate, "userNotificationCenter:willPresentNotification:withCompletionHandler:")
	actionOf       = objc.Method[func(id) string]("UNNotificationResponse", "actionIdentifier")
	notificationOf = objc.Method[func(id) id]("UNNotificationResponse", "notification")
	requestOf      = objc.Method[func(id) id]("UNNotification", "request")
	requestID      = objc.Method[func(id) string]("UNNotificationRequest", "identifier")
)

// banners shows notices through UNUserNotificationCenter. A button's title belongs to
// a category, and ours name a folder, so each notice has a category of its own.
type banners struct {
	mu      sync.Mutex
	buttons map[string][]platform.Button
	// deaf is why clicks would not be heard.
	deaf error
}

// answerTime bounds a wait for the notification service.
const answerTime = 3 * time.Second

// Listen implements [platform.Notifier]. It must run before the app has launched.
func (b *banners) Listen(clicked func(noticeID, buttonID string)) {
	b.buttons = map[string][]platform.Button{}
	b.deaf = objc.Do(func() error {
		setDelegate(theCentre(), objc.NewDelegate("PlexusNotificationDelegate",
			onResponse(func(_, response id, done objc.Block) {
				defer done.Call()
				button := actionOf(response)
				if button == bodyAction {
					button = platform.ClickedBody
				}
				go clicked(requestID(requestOf(notificationOf(response))), button)
			}),
			onPresent(func(_, _ id, done objc.Block) { done.Call(showInFront) }),
		))
		return nil
	})
}

// AskToNotify implements [platform.Notifier].
func (*banners) AskToNotify(ctx context.Context) {
	_, _ = objc.Await(ctx, func(answer func(bool)) { // CanNotify tells how it went
		askLeave(theCentre(), soundAndAlert, func(granted bool, _ maybe) { answer(granted) })
	})
}

// CanNotify implements [platform.Notifier].
func (b *banners) CanNotify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	on, err := objc.Await(ctx, func(answer func(bool)) {
		getSettings(theCentre(), func(settings id) { answer(leaveGiven(settings) == authorized && bannerStyle(settings) != noBanners) })
	})
	if err == nil && !on {
		err = errors.New("turn them on in System Settings > Notifications > Plexus, with the style Alerts")
	}
	return errors.Join(b.deaf, err)
}

// Notify implements [platform.Notifier].
func (b *banners) Notify(n platform.Notice) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.buttons[n.ID] = n.Buttons
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	// Reading the categories back waits until the service has them.
	if _, err := objc.Await(ctx, func(answer func(bool)) {
		setCategories(theCentre(), b.categories())
		getCategories(theCentre(), func(maybe) { answer(true) })
	}); err != nil {
		return err
	}
	refused, err := objc.Await(ctx, func(answer func(error)) {
		c := newContent()
		setTitle(c, n.Title)
		setBody(c, n.Body)
		setCategory(c, n.ID)
		setThread(c, n.Thread)
		if !n.Silent {
			setSound(c, defaultSound())
		}
		addRequest(theCentre(), newRequest(n.ID, c, 0), func(failure maybe) {
			if failure != 0 {
				answer(objc.ErrorOf(failure))
			}
			answer(nil)
		})
	})
	return errors.Join(refused, err)
}

func (b *banners) categories() id {
	var all []id
	for _, noticeID := range slices.Sorted(maps.Keys(b.buttons)) {
		var actions []id
		for _, button := range b.buttons[noticeID] {
			actions = append(actions, newAction(button.ID, button.Title, map[bool]int{true: whenUnlocked}[button.Allows]))
		}
		all = append(all, newCategory(noticeID, actions, nil, 0))
	}
	return setOf(all)
}

// Withdraw implements [platform.Notifier].
func (b *banners) Withdraw(noticeID string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.buttons, noticeID)
	_ = objc.Do(func() error { // a notice that stays can only say that its card is gone
		ids := []id{objc.String(noticeID)}
		removePending(theCentre(), ids)
		removeShown(theCentre(), ids)
		return nil
	})
}
