// A button that launches reeve's window. Every extension shares the shell's
// process, so this one takes no text and talks to no part of reeve.

import Shell from 'gi://Shell';
import St from 'gi://St';

import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';
import * as PanelMenu from 'resource:///org/gnome/shell/ui/panelMenu.js';

export default class Launcher extends Extension {
    enable() {
        const button = new St.Button({
            accessible_name: 'Open reeve',
            can_focus: true,
            child: new St.Icon({icon_name: 'org.reeve.Window', style_class: 'system-status-icon'}),
        });
        button.connect('clicked', () => {
            Main.overview.hide();
            Shell.AppSystem.get_default().lookup_app('org.reeve.Window.desktop')?.activate();
        });
        this._indicator = new PanelMenu.Button(0.5, 'reeve', true);
        this._indicator.add_child(button);
        Main.panel.addToStatusArea(this.uuid, this._indicator);
    }

    disable() {
        this._indicator.destroy();
        this._indicator = null;
    }
}
